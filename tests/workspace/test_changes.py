"""What comes back from a lane."""

import os
import random
import shutil
import tracemalloc

import pytest

from fanlane.fs.remove import remove_tree
from fanlane.model.files import Mode
from fanlane.workspace.diff.changes import fingerprint
from fanlane.workspace.lane.prepare import fork_lane, lay_changes
from tests.support.projects import sh
from tests.workspace.site import BOTH_METHODS, contents, untouched

both_methods = pytest.mark.parametrize("method", BOTH_METHODS)

FILES = """
    for name in moved remade to-file to-link; do mkdir -p $name/deep; echo $name | tee $name/a > $name/deep/b; done
    for name in edited deleted emptied touched rewritten tool to-folder; do echo $name > $name; done
    echo 1 > swap-1; echo 2 > swap-2; touch -r swap-1 swap-2; ln -s edited link; commit start
"""
EVERY_KIND = """
    echo more >> edited; rm deleted; : > emptied; touch touched; cp rewritten x; mv x rewritten; chmod +x tool
    mv moved there; rm -r remade; mkdir -p remade/deep; echo remade > remade/a; echo new > remade/deep/c
    rm -r to-file; echo file > to-file; rm -r to-link; ln -s there to-link; rm to-folder; mkdir to-folder
    echo x > to-folder/x; mv swap-1 x; mv swap-2 swap-1; mv x swap-2; ln -sf tool link; ln edited hard
    printf '\\0\\377' > "$(printf 'bin\\n\\377')"; : > blank; echo x > ':(top)x'; mkdir only-a-folder
"""


def done_on_a_twin(site, script):
    twin = site.folder / "twin"
    remove_tree(twin)
    shutil.copytree(site.root, twin, symlinks=True)
    sh(twin, dict(os.environ), script)
    return contents(twin)


@pytest.mark.parametrize(
    ("method", "provider"),
    [("overlay", "bubblewrap"), ("copy", "bubblewrap"), ("direct", "bubblewrap"), ("overlay", "podman")],
)
def test_the_changes_are_exactly_what_the_lane_did(site, method, provider):
    lane = site.project(FILES).lane(method=method)
    lane.provider = provider
    before, wanted = contents(site.root), done_on_a_twin(site, EVERY_KIND)
    lane.run(EVERY_KIND)
    changes = lane.collect().changes
    assert site.applied(before, changes) == wanted
    assert all(change.old != change.new for change in changes)
    assert lane.notes() == ""


def random_edits(dice, count):
    def path():
        return "/".join(dice.choices("ab", k=dice.randint(1, 3)))

    def room(name):
        above = [name[:end] for end in range(1, len(name), 2)]
        return "".join(f"test -d {each} -a ! -L {each} || {{ rm -f {each}; mkdir {each}; }}; " for each in above)

    lines = []
    for _ in range(count):
        name = path()
        make = dice.choice([f"echo {dice.randint(0, 2)} >", "mkdir", "ln -s gone", "install -m 755 /dev/null", ":"])
        lines.append(f"{room(name)}rm -rf {name}; {make} {name}")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(16))
def test_random_edits_survive_a_warm_snapshot_a_fork_a_change_of_method_and_being_laid_out(site, seed):
    dice = random.Random(seed)
    site.project(random_edits(dice, 8)).snapshot()
    site.sh(random_edits(dice, 3))
    first, second = random_edits(dice, 3), random_edits(dice, 3)
    lane, before = site.lane(method=dice.choice(["overlay", "overlay", "copy"])), contents(site.root)
    lane.run(first)
    assert site.applied(before, lane.collect().changes) == done_on_a_twin(site, first)

    fork = site.lane(lane.snapshot, dice.choice(BOTH_METHODS))
    fork_lane(lane.folder, fork.folder)
    fork.run(second)
    wanted, changes = done_on_a_twin(site, f"{first}\n{second}"), fork.collect().changes
    assert site.applied(before, changes) == wanted

    laid = site.lane(lane.snapshot, dice.choice(BOTH_METHODS))
    lay_changes(laid.snapshot, laid.folder, changes, site.blobs)
    assert laid.collect().changes == changes
    laid.run("cp -a . ~/seen")
    assert contents(laid.folder / "home/seen") == wanted


@both_methods
def test_ignore_rules_hold_whatever_the_user_makes_of_them_later(site, method):
    site.project("printf '*.log\\nbuild/\\nlogs/*\\n!logs/keep\\n' > .gitignore; echo '*.o' > .git/info/exclude")
    lane = site.lane(method=method)
    site.sh("echo '*' > .git/info/exclude")
    lane.run("mkdir -p build/a logs sub; touch a.log a.o build/a/b logs/x logs/keep sub/build")
    assert lane.changed().keys() == {"logs/keep", "sub/build"}
    assert lane.notes() == "Ignored, so not offered: a.log, a.o, build, logs/x."


@both_methods
def test_no_link_is_followed_no_fifo_opened_and_no_git_run(site, method):
    site.project("mkdir folder ../private; echo x | tee folder/key > pipe; echo secret > ../private/key; commit start")
    lane, ran = site.lane(method=method), site.folder / "ran"
    lane.run(f"""
        git config core.fsmonitor 'touch {ran}'; git init -q inner; git -C inner config core.fsmonitor 'touch {ran}'
        rm -r folder pipe; ln -s ~/private folder; mkfifo pipe inner/.gitignore; echo x > inner/file
    """)
    assert lane.changed() == {"folder": f"{site.user}/private", "folder/key": None, "pipe": None, "inner/file": "x\n"}
    assert "Neither files nor links, so not offered: inner/.gitignore, pipe." in lane.notes()
    assert "only the files are offered: inner/.git." in lane.notes()
    assert not ran.exists()


@both_methods
def test_what_a_lane_closed_is_read_and_stays_closed(site, method):
    lane = site.project("mkdir old; echo x > old/x").lane(method=method)
    lane.run("mkdir -p a/b; echo x > a/b/c; chmod 0 a/b/c a/b a old; chmod 500 .")
    assert lane.changed() == {"a/b/c": "x\n"}
    assert lane.run("stat -c %a a old") == "0\n0\n"


@both_methods
def test_an_inner_sandboxs_stubs_are_not_offered_but_real_empty_files_are(site, method):
    lane = site.project("echo x > .profile").lane(method=method)
    guards = "".join(f" --ro-bind /dev/null $PWD/{name}" for name in (".bashrc", ".claude/settings.json", "HEAD"))
    lane.run(f"bwrap --dev-bind / /{guards} true; touch .gitkeep config; : > .profile; echo x > .zshrc")
    assert lane.changed().keys() == {".gitkeep", "config", ".profile", ".zshrc"}
    assert "own sandbox, so not offered: .bashrc, .claude/settings.json, HEAD." in lane.notes()


def test_another_spelling_of_git_does_not_spoil_the_other_changes(site):
    lane = site.project().lane()
    lane.run("mkdir -p .GIT/hooks; echo x | tee .GIT/hooks/pre-commit > file")
    assert lane.changed() == {"file": "x\n"}
    assert ".GIT/hooks/pre-commit" in lane.notes()


def test_bulk_is_collected_in_bounded_memory(site):
    lane = site.project().lane()
    lane.run("truncate -s 100M large; truncate -s 1T endless; mkdir many; cd many; seq 2000 | xargs touch")
    tracemalloc.start()
    collected = lane.collect()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20
    assert len(collected.changes) == 2001
    assert (collected.changes[0].new.mode, collected.changes[0].new.size) == (Mode.FILE, 100 << 20)
    assert collected.notes == ("Larger than 2 GB, so not offered: endless.",)


def test_folders_nested_beyond_any_path_hide_no_other_change(site):
    lane = site.project().lane()
    nest = "import os\nfor _ in range(60): os.mkdir('d' * 100); os.chdir('d' * 100)\nopen('x', 'w')"
    lane.run(f'python3 -c "{nest}"; echo x > file')
    assert lane.changed() == {"file": "x\n"}
    assert "Could not be read" in lane.notes()


@both_methods
async def test_a_running_lane_can_be_collected_even_as_it_swaps_a_folder_for_a_link(site, method):
    site.project("mkdir ../private; echo secret > ../private/key")
    before, lane = untouched(site.user), site.lane(method=method)
    sandbox = await lane.sandbox()
    try:
        idle = fingerprint(lane.folder)
        assert fingerprint(lane.folder) == idle
        churn = "mkdir d; echo mine > d/key; chmod 0 d/key; rm -rf d; ln -s ~/private d; rm d"
        process = await sandbox.exec(["sh", "-c", f"echo edited > notes.txt; echo go; while :; do {churn}; done"])
        await process.stdout.readline()
        assert fingerprint(lane.folder) != idle
        for _ in range(40):
            changed = lane.changed()
            assert changed["notes.txt"] == "edited\n"
            assert "secret\n" not in changed.values()
    finally:
        await sandbox.hand_back()
    assert untouched(site.user) == before


def test_a_lane_that_was_never_made_has_no_changes(site):
    assert site.project().lane().changed() == {}
