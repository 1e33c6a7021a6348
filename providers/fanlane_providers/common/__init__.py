"""What every backend shares on the host. It knows no backend, and works on any POSIX system."""
