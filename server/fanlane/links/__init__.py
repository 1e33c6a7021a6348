"""Finds which hunks of one lane need which others, by parsing its files as they were and as the lane left them.

`sources` gathers the files, `reading` makes an outline of each with its entry in `languages`, and `needs` compares the
two sides. It does no I/O, and sees no file that the lane left alone.
"""
