"""Runs the real server and passes its messages on. While a gate file exists, it holds back an edit, and says so.

usage: relay.py GATE PROGRAM ARGUMENT...
"""

import subprocess
import sys
import time
from pathlib import Path

gate = Path(sys.argv[1])
server = subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE)
while header := server.stdout.readline():
    length = int(header.removeprefix(b"Content-Length:"))
    while server.stdout.readline().strip():
        pass
    message = server.stdout.read(length)
    if b'"workspace/applyEdit"' in message and gate.exists():
        gate.with_suffix(".holding").touch()
        while gate.exists():
            time.sleep(0.01)
    sys.stdout.buffer.write(header + b"\r\n" + message)
    sys.stdout.buffer.flush()
sys.exit(server.wait())
