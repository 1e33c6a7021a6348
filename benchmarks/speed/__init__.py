"""fanlane's speed, beside `git worktree` with Anthropic's sandbox-runtime. Run: ./dev bench"""
