"""Links a lane that is written as a diff: `+` and `-` in the first column, and `== PATH` before each file.

`== +PATH` is a new file, `== -PATH` a deleted one, and `== OLD > NEW` a renamed one. `@a` at the end of a changed line,
or of a file's heading, names its hunk.
"""

import re
from textwrap import dedent

from fanlane.links.needs import link
from fanlane.links.sources import sources
from fanlane.model.files import Change, Entry, Mode
from fanlane.model.hunk import FileHunk, LinesHunk
from tests.support.reviewing import MemoryBlobs


def linked(diff, ending="\n"):
    blobs, hunks = MemoryBlobs(), []

    def stored(lines):
        content = "".join(lines).encode()
        return Entry(Mode.FILE, blobs.put(content), len(content))

    for heading, body in re.findall(r"^== (.*)\n((?:(?!== ).*\n)*)", dedent(diff).rstrip() + "\n", re.MULTILINE):
        path, _, name = heading.partition(" @")
        if path[0] in "+-":
            entry, is_new = stored(body), path[0] == "+"
            change = Change(path[1:], *((None, entry) if is_new else (entry, None)))
            hunks.append(FileHunk(name, path[1:], "create" if is_new else "delete", (change,), "", True))
            continue
        path, _, new_path = path.partition(" > ")
        old, edits = [], []
        for is_changed, block in re.findall(r"((?:^[+-].*\n)+)|(^.*\n)", body, re.MULTILINE):
            if not is_changed:
                old.append(block[1:-1] + ending)
                continue
            lines = re.sub(r" @\w+$", "", is_changed, flags=re.MULTILINE).split("\n")[:-1]
            start = len(old)
            old += [line[1:] + ending for line in lines if line[0] == "-"]
            text = "".join(line[1:] + ending for line in lines if line[0] == "+")
            edits.append((re.search(r" @(\w+)$", is_changed, re.MULTILINE)[1], start, len(old), text))
        base = stored(old)
        hunks += [LinesHunk(each, path, base, start, end, text) for each, start, end, text in edits]
        if new_path:
            changes = Change(path, base, None), Change(new_path, None, base)
            hunks.append(FileHunk(name, new_path, "rename", changes, "", True))
    return link(sources(hunks, lambda entry: blobs.read(entry.oid)))


def check(expected, diff, ending="\n"):
    """`expected` is all the links, such as `a>b:tidy` for a hunk `a` that needs `b` for the name `tidy`."""
    found = linked(diff, ending).needs
    links = [f"{hunk}>{need.hunk}:{','.join(sorted(need.names))}".rstrip(":") for hunk in found for need in found[hunk]]
    assert sorted(links) == sorted(expected.split()), " ".join(sorted(links))
