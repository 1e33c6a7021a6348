"""Real git and real diff make the patches. Reading and applying one must give the tree that it was made from."""

import base64
import os
import quopri
import random
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Mode
from fanlane.patches import read, scratch
from fanlane.patches.apply import apply_patch
from fanlane.patches.read import read_patch
from tests.support.reviewing import MemoryBlobs, lines

TEN = lines("1 2 3 4 5 6 7 8 9 10")
FIVE = TEN.replace(b"5", b"five")
NOISE = random.Random(0).randbytes(3000) + b"\0"
LATIN = os.fsdecode(b"caf\xe9")


def with_mode(file):
    return file if isinstance(file, tuple) else (Mode.FILE, file)


def applied(patch, base):
    """A tree maps each path to its bytes, or to (mode, bytes)."""
    blobs, tree = MemoryBlobs(), dict(base)
    files = {path: with_mode(file) for path, file in base.items()}
    for change in apply_patch(read_patch(patch, "fix.patch"), files.get, blobs, files):
        assert (change.old and (change.old.mode, blobs[change.old.oid])) == files.get(change.path)
        tree.pop(change.path, None)
        if new := change.new:
            tree[change.path] = blobs[new.oid] if new.mode == Mode.FILE else (new.mode, blobs[new.oid])
    return tree


def refusal(patch, base):
    with pytest.raises(FanlaneError) as caught:
        applied(patch, base)
    assert str(caught.value).startswith("fix.patch ")
    return str(caught.value)


def write(folder, tree):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for path, file in tree.items():
        mode, content = with_mode(file)
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if mode == Mode.SYMLINK:
            (folder / path).symlink_to(content.decode())
        else:
            (folder / path).write_bytes(content)
            (folder / path).chmod(mode & 0o777)


@pytest.fixture
def history(tmp_path):
    """Commits each tree in turn, and returns a way to run git there."""
    who = {f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
    env = os.environ | who | {"GIT_DIR": str(tmp_path / "git"), "GIT_WORK_TREE": str(tmp_path / "tree")}

    def git(*arguments):
        return subprocess.run(
            ["git", *arguments], env=env, cwd=tmp_path / "tree", capture_output=True, check=True
        ).stdout

    def commit(*trees, message="Fix it"):
        for tree in trees:
            write(tmp_path / "tree", tree)
            if not (tmp_path / "git").exists():
                git("init")
            git("add", "-A")
            git("commit", "--allow-empty", "-m", message)
        return git

    return commit


SHAPES = {
    "edit": ({"f": TEN}, {"f": FIVE}),
    "loses its last newline": ({"f": b"a\nb\n"}, {"f": b"a\nb"}),
    "gains its last newline": ({"f": b"a\nb"}, {"f": b"a\nb\nc\n"}),
    "never has a last newline": ({"f": b"a\nb"}, {"f": b"A\nb"}),
    "emptied": ({"f": TEN}, {"f": b""}),
    "filled": ({"f": b""}, {"f": TEN}),
    "new": ({}, {"a/b/f": TEN, "empty": b"", "run": (Mode.EXECUTABLE, b"x")}),
    "deleted": ({"f": TEN, "empty": b""}, {}),
    "crlf": ({"f": b"a\r\nb\r\n"}, {"f": b"a\r\nB\r\n", "g": b"new\r\n"}),
    "endings change": ({"f": b"a\r\nb\n"}, {"f": b"a\nb\r\n"}),
    "odd characters": ({"f": b"a\rb\n\x0c\n\x85\n"}, {"f": b"a\rc\n\x0c\n\x85\xe2\x80\xa8\n"}),
    "latin-1": ({LATIN: b"caf\xe9\n"}, {LATIN: b"th\xe9\n"}),
    "quoted": ({'é "\\\t\n.py': TEN}, {'é "\\\t\n.py': FIVE, "ü": b""}),
    "spaces": ({"x b/y z": TEN}, {"x b/y z": FIVE, "p b/q": b"", "r b/s ": b"new\n"}),
    "renamed": ({"a b/é": TEN, "same": b"same\n"}, {"c b/d": FIVE, "a/same": b"same\n"}),
    "copied": ({"f": TEN}, {"f": FIVE, "g": TEN + b"11\n"}),
    "mode": ({"f": TEN, "g": (Mode.EXECUTABLE, b"a\n")}, {"f": (Mode.EXECUTABLE, TEN), "g": (Mode.EXECUTABLE, b"b\n")}),
    "symlinks": ({"f": TEN, "l": (Mode.SYMLINK, b"a")}, {"f": (Mode.SYMLINK, b"x"), "l": (Mode.SYMLINK, b"b")}),
    "file and folder": ({"a": b"1\n", "b/c": b"2\n"}, {"a/x": b"3\n", "b": b"4\n"}),
    "a folder where a renamed symlink was": ({"a": (Mode.SYMLINK, b"x")}, {"a/f": TEN, "b": (Mode.SYMLINK, b"x")}),
    "binary": ({"delta": NOISE, "gone": b"\0\1"}, {"delta": NOISE[:900] + b"x" + NOISE[1000:], "new": b"\0\2"}),
    "looks like a patch": ({"f": b"-- a/x\n- \n"}, {"f": b"++ b/x\ndiff --git a/x b/x\n@@ -1 +1 @@\n\\ x\n"}),
}


@pytest.mark.parametrize(("old", "new"), SHAPES.values(), ids=SHAPES)
def test_every_shape_of_change(history, old, new):
    git = history(old, new)
    for options in ((), ("-U0",), ("--no-prefix",), ("--no-renames",)):
        patch = git("diff", "--binary", "-C", *options, "HEAD~")
        assert applied(patch, old) == new
        assert applied(patch.removesuffix(b"\n"), old) == new
        assert applied(patch.replace(b"\n", b"\r\n"), old) == new
    for options in ((), ("--attach",)):
        assert applied(git("format-patch", "--stdout", "-1", *options), old) == new


def test_two_files_swap_names(history):
    old = {"a": b"a\n" * 300, "b": b"b\n" * 300}
    new = {"a": old["b"], "b": old["a"]}
    patch = history(old, new)("diff", "-B", "-M", "HEAD~")
    assert b"rename from" in patch
    assert applied(patch, old) == new


def test_a_series_builds_on_itself(history):
    trees = [{"f": TEN}, {"f": FIVE, "tmp": b"x\n"}, {"g": FIVE}, {"g": FIVE + b"11\n"}]
    git = history(*trees, message="Fix é\n\n--- a/old\n+++ b/old\n@@ -1,9 +1 @@\nnew file mode 100644\n- a point")
    series = git("format-patch", "--stdout", "--cover-letter", "HEAD~3")
    assert applied(series, trees[0]) == trees[-1]
    assert applied(b"".join(git("diff", f"HEAD~{n + 1}", f"HEAD~{n}") for n in (2, 1, 0)), trees[0]) == trees[-1]
    assert read_patch(git("format-patch", "--stdout", "-1"), "p").subject == "Fix é"
    assert "in commit 2 of 3: g: already exists" in refusal(series, {"f": TEN, "g": b""})


@pytest.mark.parametrize(
    ("old", "new"), [("a", "b"), ("shop.orig", "shop")], ids=["like git's", "named after the project"]
)
def test_plain_diff_of_two_trees(tmp_path, old, new):
    before = {"src/f": TEN, "gone": b"x\n", "emptied": b"x\n", "é b": b"1\n"}
    after = {"src/f": FIVE, "src/new": b"y", "emptied": b"", "é b": b"2\n"}
    write(tmp_path / old, before)
    write(tmp_path / new, after)
    patch = subprocess.run(["diff", "-ruN", old, new], cwd=tmp_path, capture_output=True, check=False).stdout
    assert applied(patch, before) == after


HUNK = b"@@ -4,3 +4,3 @@\n 4\n-5\n+five\n 6\n"
NAMES = b"--- a/f\n+++ b/f\n"
CLEAN = NAMES + HUNK
MAIL = b"From: a@example.test\nSubject: x\nContent-Transfer-Encoding: "


@pytest.mark.parametrize(
    "names",
    ["src/f src/f", "src/f.orig src/f", "src/f src/f.new", "/tmp/f src/f", "../old/src/f ./src/f", "i/src/f w/src/f"],
)
def test_plain_diff_of_one_file(names):
    patch = "--- {}\t2026-01-01\n+++ {}\n".format(*names.split()).encode() + HUNK
    assert applied(patch, {"src/f": TEN, "f": TEN}) == {"src/f": FIVE, "f": TEN}


@pytest.mark.parametrize(
    "patch",
    [
        CLEAN.decode().replace("\n", "\r\n").encode("utf-16"),
        b"\xef\xbb\xbf" + CLEAN,
        b"Here is the fix:\n```diff\n" + CLEAN + b"```\n",
        b"Index: f\n====\n" + CLEAN + b"-- \nA signature\n",
        MAIL + b"base64\n\n" + base64.encodebytes(CLEAN),
        MAIL + b"quoted-printable\n\n" + quopri.encodestring(CLEAN, quotetabs=True),
    ],
    ids=["powershell", "bom", "markdown", "signature", "base64", "quoted-printable"],
)
def test_how_it_travelled_does_not_matter(patch):
    assert applied(patch, {"f": TEN}) == {"f": FIVE}


CODE = {
    "a.py": b"import os  \n\ndef one():\n    return 1 \n\n\n" + TEN + b"\ndef two():\n    return 2\n\nend\n",
    "b.md": b"# Title\n\n- item\n```\ncode\n```\n",
}
FIXED = {
    "a.py": CODE["a.py"].replace(b"return 1 ", b"x = 1\n\n    return x").replace(b"return 2", b"return 22"),
    "b.md": CODE["b.md"].replace(b"- item\n", b"- other\n"),
    "new": b"a\n\nb\n",
}
HEADER = rb"(?m)^@@ -(\d+),(\d+) \+(\d+),(\d+) @@"
HEADERS = {
    "right": lambda found: found[0],
    "one more": lambda found: b"@@ -%b,%d +%b,%d @@" % (found[1], int(found[2]) + 1, found[3], int(found[4]) + 1),
    "far more": rb"@@ -\1,70 +\3,90 @@",
    "fewer": rb"@@ -\1,2 +\3,2 @@",
    "no counts": rb"@@ -\1 +\3 @@",
    "wrong lines": rb"@@ -40,\2 +40,\4 @@",
    "no numbers": b"@@ ... @@",
    "bare": b"@@",
}
CHATS = {
    "as it is": lambda patch: patch,
    "trailing spaces lost": lambda patch: re.sub(rb"(?m) +$", b"", patch),
    "fenced": lambda patch: b"Try:\n\n```diff\n" + patch + b"\n```\n\n- It adds x\n+ and more\n",
    "a fence each": lambda patch: b"```\n" + re.sub(rb"\n(diff --git)", rb"\n```\nThen:\n```\n\1", patch) + b"```",
    "prose": lambda patch: b"Try this:\n\n" + patch + b"\nWhat it does:\n- It adds x\n  and more\n\n---\n",
    "in a list": lambda patch: b"1. Apply:\n" + re.sub(rb"(?m)^", b"   ", b"```diff\n" + patch + b"```"),
    "quoted": lambda patch: re.sub(rb"(?m) +$", b"", re.sub(rb"(?m)^", b"> ", patch)),
    "unbreakable": lambda patch: re.sub(rb"(?m)^ +", lambda found: b"\xc2\xa0" * len(found[0]), patch),
    "padded": lambda patch: patch.replace(b"\n", b"   \n"),
    "coloured": lambda patch: re.sub(rb"(?m)^(.+)$", b"\x1b[1m\\1\x1b[m", patch),
    "unindented context": lambda patch: re.sub(rb"(?m)^ (?=def|import)", b"", patch),
}


@pytest.mark.parametrize("chat", CHATS)
def test_what_a_chat_does_to_a_patch_is_undone(history, chat):
    made = history(CODE, FIXED)("diff", "HEAD~")
    for patch in (made, re.sub(rb"(?m)^(diff|index|new file) .*\n", b"", made)):
        for name, header in HEADERS.items():
            assert applied(CHATS[chat](re.sub(HEADER, header, patch)), CODE) == FIXED, name


@pytest.mark.parametrize(
    ("hunks", "before", "after"),
    [
        (HUNK + b"+more\n", b"4\n5\n6\n", b"4\nfive\n6\nmore\n"),
        (b"@@ -1 +1 @@\n-a\n+A\n\n-b\n+B\n", b"a\n\nb\n", b"A\n\nB\n"),
        (b"@@ -1 +1 @@\n-a\n+A\n\n- A point of prose\n", b"a\n", b"A\n"),
        (b"@@\n-c\n+C\n@@\n-a\n+A\n", b"a\nb\nc\n", b"A\nb\nC\n"),
        (b"@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", b"a\nb\nc\n", b"A\nb\nC\n"),
        (b"@@ def g\n-x\n+y\n", b"def f\nx\ndef g\nx\n", b"def f\nx\ndef g\ny\n"),
        (b"@@ -3 +3 @@\n-x\n+y\n", b"x\n\nx \n", b"x\n\ny\n"),
    ],
    ids=["uncounted", "after a gap", "a list", "out of order", "shared context", "heading", "spaces at its line"],
)
def test_a_hunk_by_hand(hunks, before, after):
    assert applied(NAMES + hunks, {"f": before}) == {"f": after}


def test_trimmed_empty_context():
    assert applied(b"--- a/f\n+++ b/f\n@@ -1,4 +1,4 @@\n\n-a\n+b", {"f": b"\na\n\n\n"}) == {"f": b"\nb\n\n\n"}


def test_a_translated_marker():
    patch = b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n\\ Kein Zeilenumbruch am Dateiende.\n"
    assert applied(patch, {"f": b"a\n"}) == {"f": b"b"}


def test_new_lines_take_the_files_ending():
    assert applied(CLEAN, {"f": TEN.replace(b"\n", b"\r\n")}) == {"f": FIVE.replace(b"\n", b"\r\n")}


@pytest.mark.parametrize(
    ("before", "after"),
    [("4 5 6", "4 five 6"), ("a b c d e f 4 5 6", "a b c d e f 4 five 6"), ("4 5 6 x 4 5 6", "4 5 6 x 4 five 6")],
)
def test_a_hunk_goes_to_the_nearest_place_with_its_context(before, after):
    assert applied(CLEAN, {"f": lines(before)}) == {"f": lines(after)}


def test_a_new_file_written_as_an_edit():
    assert applied(b"--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+a\n", {}) == {"f": b"a\n"}


def test_an_empty_patch_changes_nothing():
    assert applied(b"\n", {"f": TEN}) == {"f": TEN}


def creating(path, mode="100644"):
    return (
        f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n".encode()
    )


@pytest.mark.parametrize(
    ("patch", "base", "message"),
    [
        (CLEAN + b"@@ -9 +9 @@\n-nine\n+NINE\n", {"f": TEN}, "does not apply: f: hunk 2 (line 9) does not match"),
        (CLEAN, {"f": lines("14 5 6")}, "f: hunk 1 (line 4) does not match"),
        (CLEAN, {"f": FIVE}, "f: hunk 1 (line 4) is already applied"),
        (b"--- a/f\n+++ b/f\n@@ -1 +1,2 @@\n a\n+b\n", {"f": b"a\nb\n"}, "already applied"),
        (CLEAN, {}, "f does not exist"),
        (creating("f"), {"f": b""}, "f: already exists"),
        (creating("d"), {"d/f": b""}, "'d' appears as both a file and as a directory"),
        (creating("l/f"), {"l": (Mode.SYMLINK, b"..")}, "'l/f' is beyond a symbolic link"),
        (creating("l", "120000") + creating("l/f"), {}, "'l/f' is beyond a symbolic link"),
        (b"--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n", {"f": TEN}, "deleted file f still has contents"),
        (b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-1\n+x\n\\ No newline\n", {"f": TEN}, "the file goes on"),
        (creating("sub", "160000"), {}, "sub is a submodule"),
        (b"just words\n", {}, "holds no unified diff"),
        (b"diff --cc f\n", {}, "combined diff"),
        (CLEAN[:-9], {"f": TEN}, "hunk 1 (line 4) may be cut short"),
        (CLEAN[:-3], {"f": TEN}, "hunk 1 (line 4) may be cut short"),
        (b"```\n--- /dev/null\n+++ b/f\n@@ -0,0 +1,9 @@\n+a\n", {}, "its code fence is never closed"),
        (HUNK, {"f": TEN}, "no --- and +++ lines"),
        (NAMES + b"@@\n 4\n 5\n", {"f": TEN}, "hunk 1 has no line that starts with + or -"),
        (NAMES + b"@@\n+a\n", {"f": TEN}, "neither a line number nor context"),
        (NAMES + b"@@\n-5\n+five\n", {"f": TEN + TEN}, "hunk 1 is ambiguous: it fits at line 5 and at line 15"),
        (NAMES + b"@@ -6,9 +6,9 @@\n-5\n+five\n 6\n", {"f": TEN + TEN}, "is ambiguous"),
        (NAMES + b"@@ -90 +90 @@\n-5\n+five\n", {"f": TEN + TEN}, "is ambiguous"),
        (NAMES + b"@@\n-1\n...\n-9\n", {"f": TEN}, "the file has no line '...'"),
        (NAMES + b"@@\n-    a\n+    b\n", {"f": b"\ta\n"}, "its spaces or tabs differ"),
        (CLEAN + HUNK, {"f": TEN}, "hunk 2 changes lines that another hunk changes too"),
        (b"diff --git a/f b/f\nindex 1..2 100644\n", {"f": TEN}, "cut short"),
        (b"diff --git a/f b/f\nBinary files a/f and b/f differ\n", {"f": b"\0"}, "git diff --binary"),
    ],
)
def test_refusals_name_the_cause(patch, base, message):
    assert message in refusal(patch, base)


@pytest.mark.parametrize("path", ["../x", "a/../../x", "/etc/x", ".git/config", "a/.GIT/x", ".git./x", ".g\u200cit/x"])
def test_paths_stay_in_the_project_and_out_of_git(path):
    def forms(path):
        yield creating(path)
        yield f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n".encode()
        yield f"diff --git a/f b/g\nrename from f\nrename to {path}\n".encode()
        yield f"diff --git a/f b/g\ncopy from {path}\ncopy to g\n".encode()

    for patch in forms("sub/.github"):
        assert read_patch(patch, "control").files
    for patch in forms(path):
        with pytest.raises(FanlaneError, match=r"is outside the project|is inside \.git"):
            read_patch(patch, "p")


def test_a_binary_patch_needs_the_very_file(history):
    patch = history({"f": NOISE}, {"f": NOISE + b"x"})("diff", "--binary", "HEAD~")
    assert "f: it differs from the binary file" in refusal(patch, {"f": NOISE[::-1]})


@pytest.mark.parametrize(("old", "form"), [({}, b"literal"), ({"f": NOISE * 100}, b"delta")])
def test_size_limits(history, monkeypatch, old, form):
    new = {"f": NOISE * 1000}
    patch = history(old, new)("diff", "--binary", "HEAD~")
    assert b"GIT binary patch\n" + form in patch
    monkeypatch.setattr(scratch, "FILE_LIMIT", len(new["f"]))
    assert applied(patch, old) == new
    monkeypatch.setattr(scratch, "FILE_LIMIT", len(new["f"]) - 1)
    assert "unpacks to more than" in refusal(patch, old)
    monkeypatch.setattr(read, "SIZE_LIMIT", len(patch) - 1)
    assert "is larger than" in refusal(patch, old)


def test_a_patch_cannot_start_git_without_end():
    there_and_back = CLEAN + CLEAN.replace(b"-5\n+five", b"-five\n+5")
    assert applied(there_and_back * 2, {"f": TEN}) == {"f": TEN}
    assert "has over 2,000 diffs that build on each other" in refusal(there_and_back * 1001, {"f": TEN})


def test_damaged_binary_data_is_refused(history):
    patch = history({}, {"f": NOISE})("diff", "--binary", "HEAD~").split(b"\n")
    assert "its binary data is damaged" in refusal(b"\n".join(patch[:7] + patch[8:]), {})


def test_a_binary_file_is_deleted_without_its_content(history):
    assert applied(history({"f": NOISE}, {})("diff", "HEAD~"), {"f": NOISE}) == {}


def test_the_users_git_settings_do_not_change_the_result(tmp_path, monkeypatch):
    (tmp_path / "config").write_text("[apply]\nwhitespace = fix\n[core]\nignoreCase = true\nautocrlf = input\nbroken")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    assert applied(NAMES + b"@@ -1 +1,2 @@\n a\n+b \r\n", {"f": b"a\n"}) == {"f": b"a\nb \r\n"}
    assert not (tmp_path / "index").exists()


def test_a_line_is_added_after_one_that_has_no_newline():
    assert applied(NAMES + b"@@ -1 +1,2 @@\n a\n+b\n", {"f": b"a"}) == {"f": b"a\nb\n"}
    assert applied(NAMES + b"@@\n+b\n\\ No newline\n a\n-c\n", {"f": b"a\nc\n"}) == {"f": b"b\na\n"}


@given(*[st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"a\r\n", b"-- \n", b"c"]), max_size=14).map(b"".join)] * 2)
def test_any_two_texts(old, new):
    from pygit2 import Patch

    for context in (0, 1, 3):
        patch = Patch.create_from(old, new, "f", "f", context_lines=context)
        assert applied(patch.data, {"f": old}) == {"f": new}


PIECES = (CLEAN + creating("n") + MAIL + b'base64\n\nrename from f\nGIT binary patch\ndelta 1\n\\ x\n+++ "\\').split(
    b"\n"
)


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=16))
def test_any_jumble_applies_or_is_refused_in_words(pieces):
    try:
        assert ".git" not in applied(b"\n".join(pieces), {"f": TEN})
    except FanlaneError as error:
        assert str(error).startswith(("fix.patch cannot be read: ", "fix.patch does not apply"))
