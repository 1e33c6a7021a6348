"""A made-up key that nothing but its value tells from other text, and a search for it."""

import subprocess
import zlib
from contextlib import suppress

from fanlane.model.keys import Keys

KEY = "correct-horse-7-battery"
KEYS = Keys({KEY: "vendor"})
READ_EVERYTHING = "grep -ras horse . || true; git cat-file --batch-all-objects --batch | grep -a horse || true"


def holding(folder, text=KEY):
    """The files below a folder that hold the text: plainly, as a loose git object or in a pack."""
    found = []
    for file in (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()):
        data = file.read_bytes()
        with suppress(zlib.error):
            data += zlib.decompress(data)
        if file.suffix == ".pack":
            script = 'cd "$(mktemp -d)"; git init -q; git unpack-objects -q; git cat-file --batch-all-objects --batch'
            data += subprocess.run(["sh", "-ec", script], input=data, capture_output=True, check=True).stdout
        if text.encode() in data:
            found.append(str(file.relative_to(folder)))
    return found
