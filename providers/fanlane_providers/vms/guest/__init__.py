"""What runs in the VM as root, on the host's own Python. It is on the path of every start, so it imports little."""
