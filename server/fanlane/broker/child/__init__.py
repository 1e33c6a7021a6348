"""The process that serves the lanes' proxy sockets. It must never write a key anywhere but into an allowed request."""
