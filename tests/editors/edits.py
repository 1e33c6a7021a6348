"""Twenty-eight changes that editors get wrong when they are sent as plain LSP edits, for every editor's tests.

Each case is played in this order:

1. The project holds `before`. One lane runs `command` and ends, and its review starts.
2. The user opens `opened`, and another program writes `appears` to disk.
3. With `reopened`, the user changes each open file, then closes it without saving and opens it again.
4. In each file of `typed`, the user types TYPED as a new first line, and does not save.
   With `racing`, that happens after the accept is asked for and before the editor has applied it.
5. The user accepts the whole lane, and saves every buffer.

The project then holds exactly `after`. With `refusal`, the accept is refused in words that match that pattern. A racing
accept may be refused too, if it changes nothing that it should not: asked for again, it goes through.
"""

from dataclasses import dataclass, field

TYPED = "typed"


@dataclass(frozen=True)
class Edit:
    name: str
    before: dict[str, bytes]
    command: str
    after: dict[str, bytes]
    closed: bool = False
    appears: dict[str, bytes] = field(default_factory=dict)
    reopened: bool = False
    typed: tuple[str, ...] = ()
    racing: bool = False
    refusal: str | None = None

    @property
    def opened(self):
        return () if self.closed else tuple(self.before)


def _one(name, before, command, after, **rest):
    return Edit(name, {"f.txt": before}, command, {"f.txt": after}, **rest)


_ABC = b"a\nb\nc\n"
_SHOUT = "sed -i s/b/B/ f.txt"
_ODD = "😀 a\fz\u2028y\u0085\n".encode()
_LONG = b"one\ntwo\nthree\nfour\nfive\nsix\n"

EDITS = [
    _one("replace a line", _ABC, _SHOUT, b"a\nB\nc\n"),
    _one("several hunks", _LONG, "sed -i -e 1d -e '3a new' -e s/five/5/ f.txt", b"two\nthree\nnew\nfour\n5\nsix\n"),
    _one("insert above the first line", _ABC, "sed -i '1i top' f.txt", b"top\na\nb\nc\n"),
    _one("typing before the accept", _ABC, _SHOUT, b"typed\na\nB\nc\n", typed=("f.txt",)),
    _one("typing races the accept", _ABC, _SHOUT, b"typed\na\nB\nc\n", typed=("f.txt",), racing=True),
    Edit(
        "typing races the accept in a second file",
        {"f.txt": _ABC, "g.txt": _ABC},
        "sed -i s/b/B/ f.txt g.txt",
        {"f.txt": b"a\nB\nc\n", "g.txt": b"typed\na\nB\nc\n"},
        typed=("g.txt",),
        racing=True,
    ),
    _one("versions start again after reopening", _ABC, _SHOUT, b"a\nB\nc\n", reopened=True),
    _one("an LF line in a CRLF file", b"a\r\nb\r\nc\r\n", "sed -i '2i new' f.txt", b"a\r\nnew\r\nb\r\nc\r\n"),
    _one("convert LF to CRLF", _ABC, r"sed -i 's/$/\r/' f.txt", b"a\r\nb\r\nc\r\n"),
    _one("mixed line endings", b"a\nb\r\nc\nd\r\n", _SHOUT, b"a\nB\r\nc\nd\r\n"),
    _one("no final newline, edit elsewhere", b"a\nb\nc", _SHOUT, b"a\nB\nc"),
    _one("add the final newline", b"a\nb\nc", "echo >> f.txt", _ABC),
    _one("remove the final newline", _ABC, "truncate -s -1 f.txt", b"a\nb\nc"),
    _one("append a line", _ABC, "echo d >> f.txt", b"a\nb\nc\nd\n"),
    _one("append a line with no final newline", b"a\nb\nc", r"printf '\nd' >> f.txt", b"a\nb\nc\nd"),
    _one("replace the last line below odd characters", _ODD + b"b\n", _SHOUT, _ODD + b"B\n"),
    _one("delete the last line", _ABC, "sed -i 3d f.txt", b"a\nb\n"),
    _one("fill an empty file", b"", r"printf 'a\nb\n' > f.txt", b"a\nb\n"),
    _one("empty a file", _ABC, ": > f.txt", b""),
    _one("the first line after a BOM", b"\xef\xbb\xbfb\nc\n", _SHOUT, b"\xef\xbb\xbfB\nc\n"),
    _one("a Latin-1 file", b"b\ncaf\xe9\n", f"LC_ALL=C {_SHOUT}", b"B\ncaf\xe9\n"),
    _one("a file that is not open", _ABC, _SHOUT, b"a\nB\nc\n", closed=True),
    Edit(
        "create a file",
        {"f.txt": _ABC},
        "mkdir new && echo fresh > new/g.txt",
        {"f.txt": _ABC, "new/g.txt": b"fresh\n"},
    ),
    Edit(
        "create over an existing file",
        {"f.txt": _ABC},
        "echo fresh > g.txt",
        {"f.txt": _ABC, "g.txt": b"mine\n"},
        appears={"g.txt": b"mine\n"},
        refusal="exists",
    ),
    Edit("rename an unsaved file", {"f.txt": _LONG}, "mv f.txt g.txt", {"g.txt": b"typed\n" + _LONG}, typed=("f.txt",)),
    Edit(
        "rename onto an existing file",
        {"f.txt": _LONG},
        "mv f.txt g.txt",
        {"f.txt": _LONG, "g.txt": b"mine\n"},
        appears={"g.txt": b"mine\n"},
        refusal="exists",
    ),
    Edit("delete an open file", {"f.txt": _ABC, "g.txt": _LONG}, "rm f.txt", {"g.txt": _LONG}),
    Edit(
        "delete an unsaved file",
        {"f.txt": _ABC},
        "rm f.txt",
        {"f.txt": b"typed\n" + _ABC},
        typed=("f.txt",),
        refusal="changed|unsaved",
    ),
]
