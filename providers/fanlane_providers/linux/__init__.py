"""What the backends that share this machine's kernel have in common. It never knows which backend it serves."""
