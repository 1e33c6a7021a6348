"""What a sandbox gets from outside the project's folder: toolchains, caches, variables and sibling projects."""
