"""Sandboxes that are virtual machines.

A monitor (QEMU or msb) runs in a bubblewrap jail, in which the host's kernel has mounted the sandbox's whole root. The
VM gets that as its one shared folder, and one byte stream to this process. This package must never trust the guest.
"""
