"""Works out the command that builds and tests a project, from its files and from what is installed."""
