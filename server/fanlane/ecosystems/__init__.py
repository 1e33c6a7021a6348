"""What fanlane knows of each language and its tools. It reads files, and never starts a program."""
