"""Making, forking and removing a lane's files."""

import os
import subprocess

import pytest

from fanlane.fs.remove import remove_tree
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Change, Entry, Mode
from fanlane.workspace.lane.prepare import fork_lane, lay_changes
from fanlane.workspace.lane.setup import find_setup, save_setup
from fanlane.workspace.snapshot.store import read_file
from tests.workspace.site import BOTH_METHODS, untouched

both_methods = pytest.mark.parametrize("method", BOTH_METHODS)

DEPENDENCIES = """
    echo node_modules > .gitignore; mkdir -p node_modules app/node_modules; echo x > app/file
    echo users | tee node_modules/a node_modules/b > app/node_modules/a; commit start
"""


def test_an_overlay_costs_a_few_folders_and_a_copy_the_whole_project(site):
    snapshot = site.project("head -c 4000000 /dev/urandom > large").snapshot()
    overlay, copy = site.lane(snapshot).prepare(), site.lane(snapshot, "copy").prepare()
    assert (overlay.method, copy.method) == ("overlay", "copy")
    assert overlay.allocated < 100_000
    assert copy.allocated > 4_000_000


def test_a_copy_shares_its_blocks_where_the_file_system_can(xfs_site):
    lane = xfs_site.project("head -c 8000000 /dev/urandom > large").lane(method="copy")
    before, made = untouched(xfs_site.user), lane.prepare()
    assert made.method == "reflink"
    assert made.allocated + lane.snapshot.allocated < 500_000
    extents = subprocess.check_output(["filefrag", "-v", made.mounts[0].source / "large"], text=True)
    assert "shared" in extents
    lane.run("printf changed | dd of=large conv=notrunc status=none")
    assert lane.changed().keys() == {"large"}
    assert read_file(lane.snapshot, "large")[1] == (xfs_site.root / "large").read_bytes()
    assert untouched(xfs_site.user) == before


def test_a_copy_that_cannot_fit_is_refused_with_an_estimate(site, xfs_site, monkeypatch):
    monkeypatch.setenv("HOME", str(site.user))
    snapshot = site.project(f"{DEPENDENCIES}\ntruncate -s 5G node_modules/huge").snapshot()
    lane = xfs_site.lane(snapshot, "copy")
    with pytest.raises(FanlaneError, match=r"needs about 5 GB.*provider that has overlays"):
        lane.prepare()
    assert list(lane.folder.iterdir()) == []
    assert xfs_site.lane(snapshot).prepare().method == "overlay"


def test_a_file_system_without_whiteouts_gets_copies(site, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "mknod", refuse)
    lane = site.project("mkdir a; echo x > a/x").lane()
    new = Entry(Mode.EXECUTABLE, site.blobs.put(b"echo laid"), 9)
    changes = (Change("a", None, new), Change("a/x", read_file(lane.snapshot, "a/x")[0], None))
    lay_changes(lane.snapshot, lane.folder, changes, site.blobs)
    assert lane.prepare().method == "copy"
    assert lane.run("./a") == "laid\n"
    assert lane.collect().changes == changes


@both_methods
def test_dependencies_are_writable_and_the_users_are_not_touched(site, method):
    lane = site.project(DEPENDENCIES).lane(method=method)
    before = untouched(site.user)
    assert lane.snapshot.dependencies == ("app/node_modules", "node_modules")
    lane.run("rm node_modules/a; echo lanes >> app/node_modules/a")
    assert lane.run("cat node_modules/* app/node_modules/a") == "users\nusers\nlanes\n"
    assert (lane.changed(), lane.notes()) == ({}, "")
    assert untouched(site.user) == before


def test_a_small_project_is_copied_and_only_its_large_dependency_folder_is_an_overlay(site):
    lane = site.project(f"{DEPENDENCIES}\nhead -c 2000000 /dev/zero >> node_modules/b").lane(method="layered")
    made = lane.prepare()
    assert (made.method, [mount.target for mount in made.mounts[1:2]]) == ("copy", [site.root / "node_modules"])
    assert made.allocated < 1_000_000
    assert lane.run("rm -r app/node_modules; git mv app web; cat node_modules/a") == "users\n"
    assert lane.changed() == {"app/file": None, "web/file": "x\n"}


@pytest.mark.parametrize(
    ("first", "then"),
    [("overlay", "overlay"), ("overlay", "copy"), ("copy", "overlay"), ("layered", "layered"), ("layered", "copy")],
)
def test_a_lane_and_its_fork_carry_on_separately_with_files_commits_and_dependencies(site, first, then):
    lane = site.project(f"{DEPENDENCIES}\nhead -c 2000000 /dev/zero >> node_modules/b").lane(method=first)
    lane.run("rm notes.txt node_modules/a; echo 1 > new; git add -A; git commit -qm first")
    fork = site.lane(lane.snapshot, then)
    fork_lane(lane.folder, fork.folder)
    lane.method = then
    for each, line in ((lane, "lane"), (fork, "fork")):
        assert each.run(f"ls node_modules; git log --format=%s; echo {line} >> new") == "b\nfirst\nstart\n"
    assert lane.changed() == {"new": "1\nlane\n", "notes.txt": None}
    assert fork.changed() == {"new": "1\nfork\n", "notes.txt": None}


def test_a_lane_goes_on_after_the_user_removes_their_dependencies(site):
    lane = site.project(DEPENDENCIES).lane()
    lane.run("echo x > node_modules/own")
    site.sh("rm -r node_modules")
    assert lane.run("ls node_modules") == "own\n"


@both_methods
def test_a_lane_that_removed_its_starting_folder_goes_on_from_the_root(site, method):
    lane = site.shape("monorepo-subfolder").lane(method=method)
    lane.run("cd ../..; rm -r packages; mkdir packages")
    assert lane.run("pwd") == f"{site.root}\n"


def test_laid_changes_never_leave_the_lane(site):
    lane = site.project("mkdir ../outside; ln -s ~/outside link").lane()
    new = Entry(Mode.FILE, site.blobs.put(b"x"), 1)
    for path in ("../x", ".git/hooks/x", "/x"):
        with pytest.raises(FanlaneError, match="cannot be written"):
            lay_changes(lane.snapshot, lane.folder, [Change(path, None, new)], site.blobs)
    lay_changes(lane.snapshot, lane.folder, [Change("link/x", None, new)], site.blobs)
    assert lane.changed() == {"link": None, "link/x": "x"}
    assert os.listdir(site.user / "outside") == []


@both_methods
def test_every_lane_starts_from_the_set_up_and_is_not_blamed_for_it(site, method):
    snapshot, before = site.project(DEPENDENCIES).snapshot(), untouched(site.user)
    command = """
        rm node_modules/a app/file; echo set-up | tee node_modules/c generated >> notes.txt
        mkdir env; touch env/pyvenv.cfg; echo '*' > env/.gitignore
    """
    assert find_setup(snapshot, command) is None
    first = site.lane(snapshot, method)
    first.run(command)
    setup = save_setup(snapshot, command, first.folder)
    remove_tree(first.folder)
    assert find_setup(site.snapshot(), command) == setup
    assert find_setup(snapshot, "another") is None

    idle, busy = site.lane(snapshot, method, setup), site.lane(snapshot, "overlay", setup)
    busy.run("echo lane | tee -a notes.txt generated env/new > node_modules/c")
    seen = idle.run("cat node_modules/* app/node_modules/a generated; ls app; git log --format=%s")
    assert seen == "users\nset-up\nusers\nset-up\nnode_modules\nstart\n"
    assert (idle.changed(), idle.notes()) == ({}, "")
    assert busy.changed() == {"generated": "set-up\nlane\n", "notes.txt": "one\ntwo\nthree\nset-up\nlane\n"}
    assert [change.old and change.old.size for change in busy.collect().changes] == [None, len("one\ntwo\nthree\n")]
    assert read_file(snapshot, "notes.txt")[1] == b"one\ntwo\nthree\n"
    assert untouched(site.user) == before


@pytest.mark.parametrize(
    ("shape", "guarded"),
    [
        ("dirty", [".git/config", ".git/new"]),
        ("linked-worktree", [".git"]),
        ("nested-repositories", ["library/.git", "clone/.git/config"]),
    ],
)
def test_a_direct_lane_writes_the_project_but_no_git(site, shape, guarded):
    lane = site.shape(shape).lane(method="direct")
    assert (lane.prepare().method, lane.changed(), lane.notes()) == ("direct", {}, "")
    assert lane.run("git status > /dev/null; git log -1 --format=%s; echo direct > notes.txt") == "start\n"
    assert (site.root / "notes.txt").read_text() == "direct\n"
    for path in guarded:
        assert "Read-only file system" in lane.attempt(f"echo x >> {path}")[1]
        assert "busy" in lane.attempt(f"mv {path.split('/')[0]} moved")[1]
    assert lane.changed() == {"notes.txt": "direct\n"}
    assert site.blobs.read(lane.collect().changes[0].old.oid) == b"one\ntwo\nthree\n"


def test_a_direct_lane_lists_what_undo_must_restore_and_nothing_that_undo_would_destroy(site):
    site.shape("lfs").sh("echo mine > shut; chmod 0 shut")
    lane = site.lane(method="direct")
    lane.run("git show HEAD:data.bin > data.bin; ! chmod 600 shut")
    site.sh("chmod 600 shut")
    (change,) = lane.collect().changes
    assert (change.path, site.blobs.read(change.old.oid)) == ("data.bin", b"large\0content")


def test_a_direct_lane_needs_the_files_as_they_are_and_cannot_be_forked(site):
    with pytest.raises(UsageError, match="Save them"):
        site.lane(site.project().snapshot(buffers={"notes.txt": b"typed"}), "direct").prepare()
    lane = site.lane(method="direct")
    lane.prepare()
    with pytest.raises(FanlaneError, match="direct lane"):
        fork_lane(lane.folder, site.folder / "fork")


def test_removal_takes_closed_deep_and_foreign_files_and_follows_no_link(site):
    site.project("""
        mkdir -p ../sentinel left/closed/inner left/fixed left/foreign; echo x | tee ../sentinel/x left/fixed/x
        ln -s ~/sentinel left/link; ln -s ~/sentinel link; mkfifo left/pipe; touch left/foreign/x
        chmod 0 left/closed/inner left/closed; chmod 555 left/fixed ../sentinel
        cp -a left/fixed deep; chmod 755 deep
        python3 -c "import os; os.chdir('deep'); [(os.mkdir('ddd'), os.chdir('ddd')) for _ in range(1500)]"
        unshare --map-auto --map-root-user chown -R 5:5 left/foreign
    """)
    assert (site.start / "left/foreign").stat().st_uid != os.getuid()
    before = (untouched(site.user / "sentinel"), (site.user / "sentinel").stat().st_mode)
    for name in ("left", "deep", "link", "notes.txt", "missing", "missing/below"):
        remove_tree(site.start / name)
    assert os.listdir(site.start) == [".git"]
    assert (untouched(site.user / "sentinel"), (site.user / "sentinel").stat().st_mode) == before


def test_what_cannot_be_removed_is_named(site):
    site.project("mkdir closed; touch closed/x; unshare --map-auto --map-root-user chown -R 5:5 closed")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(FanlaneError, match="closed cannot be removed"):
        patch.setenv("PATH", "")
        remove_tree(site.start / "closed")
