"""A virtual desktop with Chromium in a sandbox, and the parts that it is made of.

It knows nothing of runs, and controls nothing: a page may instruct the agent, so every control lies outside the lane.
"""
