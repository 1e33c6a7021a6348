"""Takes and stores snapshots: immutable copies of the project as the user saw it."""
