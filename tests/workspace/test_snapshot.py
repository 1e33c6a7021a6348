"""What goes into a snapshot, what it costs, and how long it is kept."""

import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import TypeAdapter

from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Entry, Mode, blob_id
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.project import find_project
from fanlane.workspace.snapshot import scan, stamping
from fanlane.workspace.snapshot.layer import UNSURE
from fanlane.workspace.snapshot.store import prune_snapshots, read_file, release_snapshot, snapshot_tree
from fanlane.workspace.snapshot.take import take_snapshot
from tests.workspace.site import contents, untouched

MANY = "for n in $(seq 300); do echo $n > file-$n; done; commit many"
SECRETS = """
    printf '.env*\\nconfig/\\nnode_modules/\\n' > .gitignore; mkdir -p config sub/untracked node_modules cache
    echo 1 | tee .env .env.test config/a.json config/b.json sub/untracked/.env node_modules/x > cache/x
    echo '*' > cache/.gitignore
"""


def files_of(snapshot):
    return contents(snapshot_tree(snapshot))


def test_ignored_files_stay_out_and_are_named(site):
    snapshot = site.project(SECRETS).snapshot()
    assert files_of(snapshot).keys() == {".gitignore", "notes.txt"}
    assert snapshot.ignored == (".env", ".env.test", "cache/", "config/", "sub/untracked/.env")
    assert snapshot.dependencies == ("node_modules",)


def test_ignored_files_come_by_choice(site):
    snapshot = site.project(SECRETS).snapshot(include=["**/.env", "./config/a.json", "cache/", "missing"])
    assert snapshot.included == (".env", "cache", "config/a.json", "sub/untracked/.env")
    assert snapshot.ignored == (".env.test", "config/b.json")
    assert snapshot.notes == ("Nothing matches missing, which was to be included.",)
    assert site.lane(snapshot).run("cat .env config/* cache/x") == "1\n1\n1\n"
    assert ".env" not in files_of(site.snapshot())


@pytest.mark.parametrize("pattern", ["../x", "/etc/passwd", ".git/config", "", ".", "a\0"])
def test_only_the_projects_own_files_can_be_included(site, pattern):
    with pytest.raises(UsageError, match="inside the project"):
        site.project().snapshot(include=[pattern])


def test_including_through_a_link_brings_nothing_from_outside(site):
    site.project("mkdir ../private; echo secret > ../private/key; ln -s ../private link; echo link > .gitignore")
    assert files_of(site.snapshot(include=["link/key", "*/key"])).keys() == {".gitignore", "notes.txt"}


def test_unsaved_buffers_are_in_the_snapshot_and_are_no_change_of_the_lanes(site):
    site.project("echo .env > .gitignore; echo 1 > .env; echo 1 | tee tool > same; chmod +x tool; ln -s tool link")
    before = untouched(site.user)
    typed = {"link": b"typed\n", str(site.start / "new/file"): b"new\n", "same": b"1\n"}
    refused = dict.fromkeys((".env", "sub/.env", "../outside", ".git/COMMIT_EDITMSG", "same/below", "."), b"no")
    lane = site.lane(site.snapshot(buffers=typed | refused))
    assert lane.snapshot.unsaved == ("new/file", "tool")
    assert read_file(lane.snapshot, "tool")[0] == Entry(Mode.EXECUTABLE, blob_id(b"typed\n"), 6)
    assert lane.run("cat link new/file") == "typed\nnew\n"
    assert lane.changed() == {}
    assert untouched(site.user) == before
    assert files_of(site.snapshot())["tool"] == (Mode.EXECUTABLE, b"1\n")


def test_what_cannot_be_read_is_named_and_left_alone(site):
    site.project("mkdir closed; echo x | tee closed/x > shut; chmod 0 closed shut; mkfifo pipe")
    before, snapshot = untouched(site.user), site.snapshot()
    assert files_of(snapshot).keys() == {"notes.txt"}
    assert snapshot.notes == ("These cannot be read, so lanes do not have them: closed, shut.",)
    assert untouched(site.user) == before


def test_files_that_are_copied_side_by_side_all_arrive_and_are_counted(site):
    site.project("for n in $(seq 1200); do echo $n > file-$n; done; chmod 0 file-1 file-999")
    snapshot = site.snapshot()
    found = {path: data for path, (_, data) in files_of(snapshot).items() if path != "notes.txt"}
    assert found == {f"file-{n}": b"%d\n" % n for n in range(2, 1201) if n != 999}
    assert snapshot.notes == ("These cannot be read, so lanes do not have them: file-1, file-999.",)
    assert snapshot.allocated >= 4096 * len(found)


def test_the_same_state_is_the_same_snapshot(site):
    first, second = site.shape("nested-repositories").snapshot(), site.snapshot()
    assert (second.id, second.allocated) == (first.id, 0)
    assert first.allocated > 0
    site.sh("git add -A 2> /dev/null")
    assert site.snapshot().id != first.id


def test_one_edit_costs_little_and_leaves_the_older_snapshot_as_it_was(site):
    first, before = site.project(MANY).snapshot(), contents(site.root)
    site.sh("echo edited > file-1; rm file-2")
    second = site.snapshot()
    assert second.allocated < first.allocated / 10
    assert (files_of(first), files_of(second)) == (before, contents(site.root))
    assert read_file(second, "file-2") is None


def test_many_edits_share_the_other_files_with_the_older_snapshot_and_none_with_the_user(site):
    first = site.project(MANY).snapshot()
    site.sh("for n in $(seq 100); do echo edited > file-$n; done")
    old, new = snapshot_tree(first), snapshot_tree(site.snapshot())
    assert contents(new) == contents(site.root)
    assert (new / "file-200").samefile(old / "file-200")
    assert (site.root / "file-200").stat().st_nlink == 1
    assert (old / "file-1").read_text() == "1\n"


@pytest.mark.parametrize("clock_moves", [True, False])
def test_an_edit_that_keeps_size_and_time_is_seen(site, monkeypatch, clock_moves):
    site.project("echo aaa > file; touch -d @1000 file")
    if not clock_moves:
        monkeypatch.setattr(scan, "stamp", lambda found: 7)
        monkeypatch.setattr(scan, "_TICK_NS", 10**12)
    site.snapshot()
    site.sh("echo bbb > file; touch -d @1000 file")
    assert read_file(site.snapshot(), "file")[1] == b"bbb\n"


@pytest.mark.parametrize("python", [sys.executable, "/bin/false"])
def test_a_scan_that_is_shared_among_processes_finds_the_same(site, monkeypatch, python):
    site.project("""
        for d in a b c d; do for k in plain mixed nested fresh; do mkdir -p $k/$d; echo $d > $k/$d/f; done; done
        for d in a b c d; do echo odd > plain/$d/$(printf 'x\\377'); ln -s f plain/$d/link; done
        echo '*.log' > .gitignore; commit folders
        for d in a b c d; do echo 1 | tee mixed/$d/new > mixed/$d/x.log; git init -q nested/$d; done
        sleep 0.05
    """)
    later = time.time_ns() + 2 * 10**9
    site.sh("sleep 0.05; for d in a b c d; do echo more >> fresh/$d/f; done")
    monkeypatch.setattr(scan.time, "time_ns", lambda: later)
    monkeypatch.setattr(scan, "_TICK_NS", 2 * 10**9)

    def scanned():
        found = scan.scan_project(site.root, (), site.user, site.user)
        return found.stamps, found.size, found.untracked, sorted(found.ignored), [part.top for part in found.parts]

    alone = scanned()
    assert {path for path, stamp in alone[0].items() if stamp == UNSURE} == {f"fresh/{d}/f" for d in "abcd"}
    monkeypatch.setattr(stamping, "FEWEST_FOLDERS", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    monkeypatch.setattr(sys, "executable", python)
    assert scanned() == alone
    answered = [
        folder for folder, done in stamping.stamped_ahead(str(site.root), ["plain/a", "plain/b"], later) if done
    ]
    assert answered == ([] if python == "/bin/false" else ["plain/b"])


def test_a_lane_has_the_users_file_times(site):
    site.project("touch -d @1000 notes.txt").snapshot()
    site.sh("touch -d @2000 notes.txt")
    assert site.lane().run("stat -c %Y notes.txt") == "2000\n"


def test_a_snapshot_knows_its_head_and_survives_json(site):
    snapshot = site.shape("dirty").snapshot()
    assert snapshot.head == site.sh("git rev-parse HEAD").strip()
    adapter = TypeAdapter(Snapshot)
    assert adapter.validate_json(adapter.dump_json(snapshot)) == snapshot
    (snapshot.location / "record.json").write_text("{")
    with pytest.raises(FanlaneError, match="Start a new run"):
        read_file(snapshot, "notes.txt")


def test_a_revision_has_that_commits_files_and_todays_dependencies(site):
    site.project(
        f"{SECRETS}\ncommit first; git tag -am x v1; echo later > later; commit second; echo dirty > notes.txt"
    )
    before = untouched(site.user)
    lane = site.lane(site.snapshot(revision="v1", include=[".env"], buffers={"notes.txt": b"typed"}))
    assert lane.snapshot.head == site.sh("git rev-parse HEAD~").strip()
    seen = lane.run("git status --porcelain; git log --format=%s; ls; cat .env node_modules/x; head -1 notes.txt")
    assert seen == "first\nnode_modules\nnotes.txt\n1\n1\none\n"
    lane.run("echo x | tee .env.local > new")
    assert lane.changed() == {"new": "x\n"}
    assert site.snapshot(revision="v1", include=[".env"]).id == lane.snapshot.id
    assert untouched(site.user) == before


@pytest.mark.parametrize(
    ("shape", "path", "content"),
    [
        ("lfs", "data.bin", b"large\0content"),
        ("filter", "a.secret", b"plain\n"),
        ("line-endings", "run.bat", b"a\r\nb\r\n"),
        ("sparse-index", "out/file", b"out\n"),
        ("split-index", "out/file", b"out\n"),
        ("nested-repositories", "library/notes.txt", b"one\ntwo\nthree\n"),
        ("personal-settings", "notes.txt", b"one\ntwo\nthree\n"),
        ("odd-names", "tracked/new\nline", b"odd\n"),
    ],
)
def test_a_revision_is_checked_out_as_the_user_would_see_it(site, shape, path, content):
    before = untouched(site.shape(shape).user)
    assert read_file(site.snapshot(revision="HEAD"), path)[1] == content
    assert untouched(site.user) == before


def test_a_revision_downloads_no_lfs_content(site):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        site.shape("lfs").sh(f"rm -r .git/lfs; git config lfs.url http://127.0.0.1:{server.getsockname()[1]}/")
        assert b"git-lfs" in read_file(site.snapshot(revision="HEAD"), "data.bin")[1]
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("revision", ["nowhere", "--all", "", "HEAD:notes.txt", "HEAD..HEAD"])
def test_a_revision_must_name_a_commit(site, revision):
    with pytest.raises(UsageError, match="names no commit"):
        site.shape("clean").snapshot(revision=revision)


def test_a_plain_folder_has_no_revisions(site):
    with pytest.raises(UsageError, match="has no commit"):
        site.shape("no-git").snapshot(revision="HEAD")


def test_a_snapshot_that_cannot_fit_is_refused_with_an_estimate(xfs_site):
    xfs_site.project("truncate -s 5G huge")
    with pytest.raises(FanlaneError, match=r"needs about 5 GB.*has .* free\. Free some space"):
        xfs_site.snapshot()
    assert contents(xfs_site.home) == {}


def test_pruning_spares_what_is_kept_or_leased_and_nothing_else(site):
    kept = site.project(MANY).snapshot()
    site.sh("echo 2 > notes.txt")
    dropped = site.snapshot()
    site.release()
    site.sh("echo 3 > notes.txt")
    leased = site.snapshot()
    prune_snapshots(site.home, lambda: {kept.id})
    assert [each.location.exists() for each in (kept, dropped, leased)] == [True, False, True]
    prune_snapshots(site.home, set())
    assert files_of(leased) == contents(site.root)
    site.release()
    prune_snapshots(site.home, set())
    assert list(site.home.iterdir()) == []


def test_callers_and_pruners_can_work_at_once_while_the_user_commits(site):
    site.project(MANY)

    def take(number):
        snapshot = take_snapshot(find_project(site.start), site.home, {"own": b"%d" % (number % 3)})
        prune_snapshots(site.home, set())
        assert files_of(snapshot)["own"][1] == b"%d" % (number % 3)
        release_snapshot(snapshot)

    with ThreadPoolExecutor(5) as pool:
        user = pool.submit(site.sh, "for n in $(seq 20); do echo x > new-$n; rm file-$n; commit $n; done")
        list(pool.map(take, range(12)))
        user.result()
    prune_snapshots(site.home, set())
    assert list(site.home.iterdir()) == []


KILLED = """
import os, pathlib, sys
from fanlane.workspace.project import find_project
from fanlane.workspace.snapshot.layer import UNSURE
from fanlane.workspace.snapshot.store import prune_snapshots, release_snapshot
from fanlane.workspace.snapshot.take import take_snapshot
function, left = sys.argv[3], int(sys.argv[4])
real = getattr(os, function)
def dying(*arguments, **options):
    global left
    left -= 1
    return real(*arguments, **options) if left else os.kill(os.getpid(), 9)
setattr(os, function, dying)
home = pathlib.Path(sys.argv[2])
release_snapshot(take_snapshot(find_project(pathlib.Path(sys.argv[1])), home))
prune_snapshots(home, set())
"""


@pytest.mark.parametrize(("function", "call"), [("utime", 3), ("rename", 2), ("rename", 4), ("unlink", 5)])
def test_a_kill_leaves_nothing_that_is_taken_for_a_snapshot(site, function, call):
    before = untouched(site.shape("nested-repositories").user)
    killed = subprocess.run([sys.executable, "-c", KILLED, site.start, site.home, function, str(call)])
    assert killed.returncode == -9
    assert files_of(site.snapshot()).keys() == contents(site.root).keys() - {"library/scratch.tmp"}
    site.release()
    prune_snapshots(site.home, set())
    assert list(site.home.iterdir()) == []
    assert untouched(site.user) == before


def test_a_missing_git_is_named(site, monkeypatch):
    site.shape("no-git")
    monkeypatch.setenv("PATH", os.fspath(site.user))
    assert not shutil.which("git")
    with pytest.raises(FanlaneError, match="Install git"):
        site.snapshot()
