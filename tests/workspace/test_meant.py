"""Ignore rules and what a lane meant to keep."""

import random

import pytest

from fanlane.fs.tree_reader import TreeReader
from fanlane.workspace.git.index import indexed
from tests.workspace.site import BOTH_METHODS

both_methods = pytest.mark.parametrize("method", BOTH_METHODS)
every_method = pytest.mark.parametrize("method", [*BOTH_METHODS, "direct"])


@every_method
def test_the_lanes_own_rules_decide_on_its_new_files(site, method):
    site.project("mkdir web; printf '.env*\\nlib/\\n' > .gitignore; echo '*.tmp' > web/.gitignore; commit start")
    lane = site.lane(method=method)
    lane.run("""
        printf '.env*\\n!.env.example\\nout/\\n' > .gitignore; rm web/.gitignore; mkdir lib out own
        echo '*' > own/.gitignore; touch .env .env.example lib/a out/a own/a web/a.tmp
    """)
    assert lane.changed().keys() == {".gitignore", "web/.gitignore", ".env.example", "lib/a", "web/a.tmp"}
    assert lane.notes() == "Ignored, so not offered: .env, out, own/.gitignore, own/a."


@every_method
def test_no_rule_hides_an_edit_to_a_file_of_the_snapshot(site, method):
    lane = site.project("mkdir src; echo 1 | tee src/a src/b > untracked; git add src").lane(method=method)
    lane.run(
        "echo '*' | tee .gitignore > src/.gitignore; touch src/CACHEDIR.TAG; echo 2 | tee src/a > untracked; rm src/b"
    )
    assert lane.changed() == {"src/a": "2\n", "src/b": None, "untracked": "2\n"}


@both_methods
@pytest.mark.parametrize(
    "then", [":", "git commit -qm forced", "git update-index --index-version 4", "git update-index --split-index"]
)
def test_a_file_that_was_added_by_force_comes_back(site, method, then):
    lane = site.project("printf '*.log\\nout/\\n' > .gitignore; commit start").lane(method=method)
    lane.run(
        f"mkdir -p out/a; touch a.log b.log c.log out/a/x out/a/y; git add -f a.log out/a/x; git add -fN c.log; {then}"
    )
    assert lane.changed().keys() == {"a.log", "c.log", "out/a/x"}
    assert lane.notes() == "Ignored, so not offered: b.log, out/a/y."


@both_methods
def test_force_works_in_a_nested_repository_with_longer_ids(site, method):
    site.project("git init -q --object-format=sha256 inner; cd inner; echo '*.log' > .gitignore; commit start")
    lane = site.lane(method=method)
    lane.run("cd inner; touch a.log b.log; git add -f a.log")
    assert lane.changed().keys() == {"inner/a.log"}


@both_methods
def test_force_inside_a_dependency_folder_is_named(site, method):
    lane = site.project("echo vendor > .gitignore; mkdir vendor; touch vendor/old").lane(method=method)
    lane.run("touch vendor/a vendor/b; git add -f vendor/a")
    assert lane.notes() == "Added to git inside a dependency folder, so not offered: vendor/a."


@both_methods
def test_an_index_leads_through_no_link(site, method):
    site.project("echo out > .gitignore; mkdir ../private; echo secret > ../private/key")
    lane = site.lane(method=method)
    lane.run("mkdir out; echo mine > out/key; git add -f out/key")
    assert lane.changed() == {"out/key": "mine\n"}
    lane.run("rm -r out; ln -s ~/private out")
    assert lane.changed() == {}
    lane.run("rm out .git/index; mkfifo .git/index; touch out")
    assert lane.changed() == {}


@pytest.mark.parametrize("version", [2, 4])
def test_a_damaged_index_is_no_error(site, version):
    site.project(f"mkdir a; touch a/1 a/2 a/3; git add .; git update-index --index-version {version}")
    index, dice = site.root / ".git/index", random.Random(0)
    sound = index.read_bytes()

    def read(data):
        index.write_bytes(data)
        with TreeReader(site.root, unlock=False) as files:
            return [each.path for each in indexed(files, ".git", 20) if each.path]

    names = read(sound)
    assert names == ["a/1", "a/2", "a/3", "notes.txt"]
    for at in range(len(sound)):
        assert (found := read(sound[:at])) == names[: len(found)]
        assert len(read(sound[:at] + dice.randbytes(1) + sound[at + 1 :])) <= len(names)


@every_method
@pytest.mark.parametrize(
    ("move", "places"),
    [
        ("mkdir web/lib; mv web/a.js web/lib", {"web/lib/a.js"}),
        ("mkdir web/lib; mv web/a.js web/lib; echo more >> web/lib/a.js", {"web/lib/a.js"}),
        ("mv web/a.js kept.local; echo other > other.local", {"kept.local"}),
        ("mv web lib", {"lib/a.js", "lib/b.js", "lib/empty"}),
        ("cp -r web lib; rm web/a.js", set()),
        ("mkdir lib; cp web/a.js lib; mv web/a.js web/c.js", {"web/c.js"}),
        ("mkdir lib; echo bundled > lib/a.js; rm web/a.js", set()),
    ],
)
def test_a_file_that_was_moved_to_an_ignored_name_comes_back_and_a_builds_copy_does_not(site, method, move, places):
    site.project(
        "printf 'lib/\\n*.local\\n' > .gitignore; mkdir web; seq 9 > web/a.js; seq 20 29 > web/b.js; : > web/empty"
    )
    lane = site.lane(method=method)
    lane.run(move)
    assert {path for path, text in lane.changed().items() if text is not None} == places


@both_methods
def test_bytecode_and_caches_are_no_change_even_with_no_rules(site, method):
    site.project("echo N=1 > shop.py; mkdir __pycache__; echo old > __pycache__/shop.pyc")
    lane = site.lane(method=method)
    lane.run("""
        mkdir -p __pycache__ .pytest_cache; echo new | tee __pycache__/shop.pyc .pytest_cache/x shop.pyc > fixture.pyc
        git add -A; mkdir target env; touch target/CACHEDIR.TAG env/pyvenv.cfg
    """)
    assert lane.changed().keys() == {"fixture.pyc"}
    assert lane.notes() == "Ignored, so not offered: env, target."


def test_rules_that_would_keep_git_busy_are_passed_over(site):
    lane = site.project().lane()
    lane.run(f"printf '%s\\n' '{'*a' * 30}*b' '*.log' > .gitignore; touch a.log {'a' * 100}")
    assert lane.changed().keys() == {".gitignore", "a" * 100}
