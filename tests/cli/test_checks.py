"""What a check is given, what it remembers, and checking the lanes again, in real sandboxes."""

import os
import socket
import threading

import pytest

from tests.support.user import NUMBERS, eventually

SUITE = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        import shop\n"
IN_VENV = ("--check", ".venv/bin/python -B -m unittest")
SITE = '"$(echo .venv/lib/*/site-packages)"'


@pytest.fixture
def shop(user):
    user.commit({".gitignore": ".venv\n", "requirements.txt": "", "shop.py": "N = 1\n", "test_shop.py": SUITE})
    user.sh("python3 -m venv --without-pip .venv")
    return user


@pytest.fixture
def counter():
    """A loopback port, and a check command that connects to it once."""
    calls = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            while True:
                try:
                    with server.accept()[0] as connection:
                        calls.append(connection.recv(100).decode().strip())
                except OSError:
                    return

        threading.Thread(target=serve, daemon=True).start()
        port = server.getsockname()[1]
        yield calls, ("--allow-port", port, "--check", f"head -1 f | socat -t 5 - TCP:127.0.0.1:{port}")


def states(run):
    return [lane["check"] and lane["check"]["state"] for lane in run["lanes"]]


def compared(user):
    return user.fanlane("compare", "last", "--json")


@pytest.mark.parametrize("provider", ["bubblewrap", "podman"])
def test_a_small_project_can_be_renamed_and_cleaned(user, provider):
    user.configure("", provider)
    user.commit({".gitignore": "node_modules\ntarget\n", "src/old/a.js": NUMBERS})
    user.write({"node_modules/dep/index.js": "", "target/debug/app": ""})
    run = user.run("git mv src/old src/new && rm -rf node_modules target")
    assert run["lanes"][0]["state"] == "done"
    user.fanlane("accept", "last", "A")
    assert (user.read("src/new/a.js"), user.read("target/debug/app")) == (NUMBERS, "")


@pytest.mark.parametrize("padding", [0, 9000], ids=["copied", "layered"])
def test_a_check_has_what_its_own_lane_installed_and_removed(shop, padding):
    shop.sh(f"cd {SITE}; touch old.py; mkdir many; cd many; seq {padding} | xargs -r touch")
    uses = "echo 'import dep' > shop.py"
    run = shop.run(
        f"echo dep > requirements.txt; touch {SITE}/dep.py; {uses}",
        f"touch {SITE}/dep.py; {uses}",
        uses,
        f"rm {SITE}/old.py; echo 'import old' > shop.py",
        "echo 'import old' > shop.py",
        options=IN_VENV,
    )
    assert states(run) == ["passed", "passed", "failed", "failed", "passed"]
    flags = {lane: found["flags"] for lane, found in compared(shop)["evidence"]["lanes"].items() if found["flags"]}
    assert flags.keys() == {"B", "D"} and "dep" in flags["B"][0]["detail"]
    assert "pip install -r requirements.txt" in shop.fanlane("accept", "last", "A")
    assert "dep.py" not in shop.sh(f"ls {SITE}")
    shop.fanlane("fork", "last", "A", "go on")
    assert states(shop.status("--wait"))[-1] == "passed"


def test_loose_files_among_the_packages_are_flagged_but_installing_the_project_itself_is_not(shop):
    shop.write({".gitignore": ".venv\ndeps\n"})
    shop.run(
        f"touch {SITE}/patch.pth",
        "touch .venv/bin/tool",
        "mkdir deps; touch deps/dep.py",
        f"touch .venv/bin/shop; cd {SITE}; mkdir shop-1.dist-info; touch shop.pth shop-1.dist-info/RECORD",
        options=IN_VENV,
    )
    assert [lane for lane, found in compared(shop)["evidence"]["lanes"].items() if found["flags"]] == ["A", "B", "C"]


@pytest.mark.parametrize("padding", [0, 6000], ids=["copied", "layered"])
def test_secrets_and_data_at_the_top_of_a_build_folder_stay_out(user, padding):
    user.commit({".gitignore": "build\n", "a.c": "", "tests/rows.csv": ""})
    user.sh("mkdir -p build/o; cd build; touch CMakeCache.txt .env users.csv rows.csv")
    user.sh(f"cd build/o; seq {padding} | xargs -r touch")
    only = 'cat a.c; test "$(ls -A build | LC_ALL=C sort | xargs)" = "CMakeCache.txt o rows.csv"'
    run = user.run(f"echo >> a.c; {only}", options=("--check", only))
    assert (run["lanes"][0]["state"], states(run)) == ("done", ["passed"])
    assert user.sh("ls build/.env") == "build/.env\n"


def test_a_check_has_an_environment_that_the_lane_made(shop):
    shop.sh("rm -r .venv")
    run = shop.run(
        "python3 -m venv --without-pip .venv; echo 'N = 2' > shop.py", "echo 'N = 3' > shop.py", options=IN_VENV
    )
    assert states(run) == ["passed", "error"]


def test_a_detected_check_finds_the_packages_of_an_environment_that_the_lane_made(shop):
    shop.sh("rm -r .venv")
    adds = f"python3 -m venv --without-pip .venv; touch {SITE}/dep.py; echo dep > requirements.txt"
    assert states(shop.run(f"{adds}; echo 'import dep' > shop.py", "echo 'import dep' > shop.py")) == [
        "passed",
        "failed",
    ]


def test_missing_packages_are_named_at_once_and_the_lanes_are_judged_again_once_they_are_there(shop):
    shop.write({"shop.py": "import base\n", "test_shop.py": "import shop\n" + SUITE + "        assert shop.N == 2\n"})
    fix = f"touch {SITE}/dep.py; echo dep > requirements.txt; echo 'import dep; N = 2' >> shop.py"
    shop.run(fix, "echo 'N = 3' >> shop.py; sleep 600", options=(*IN_VENV, "--detach"))
    (note,) = eventually(lambda: [note for note in shop.status()["notes"] if "cannot run" in note])
    assert "base is not installed" in note and ".venv/bin/python -m pip install -r requirements.txt" in note
    assert "fanlane check 1 --lanes" in shop.fanlane("status", "last")
    shop.wait_for(lambda lanes: lanes[0]["state"] == "done")
    assert (compared(shop)["settled"], compared(shop)["pick"]) == (False, None)
    shop.fanlane("cancel", "last")
    stopped = compared(shop)
    assert (stopped["settled"], stopped["pick"]) == (True, None) and "stopped before its end" in stopped["headline"]

    shop.sh(f"touch {SITE}/base.py")
    again = shop.fanlane("check", "last", "--lanes", "--json")
    assert (again["pick"], states(shop.status())) == ("A", ["passed", "failed"])
    assert not any("cannot run" in note for note in again["notes"])


def test_an_environment_made_after_the_run_is_used(shop):
    shop.sh("rm -r .venv")
    assert states(shop.run("echo 'N = 2' > shop.py", options=IN_VENV)) == ["error"]
    shop.sh("python3 -m venv --without-pip .venv")
    shop.fanlane("check", "last", "--lanes")
    assert states(shop.status()) == ["passed"]
    shop.fanlane("check", "last", "--lanes", "--check", "grep N shop.py")
    assert shop.fanlane("again", "last", "--json")["check_command"] == "grep N shop.py"


def test_an_ignored_file_that_the_tests_need_is_named_and_given_in_one_step(shop):
    shop.write({".gitignore": ".venv\n.env\n", ".env": "A=1\n", "shop.py": "open('.env').close()\n"})
    run = shop.run("echo 'N = 2' >> shop.py", options=IN_VENV)
    assert ".env" in run["notes"][0] and "fanlane check 1 --lanes --include .env" in shop.fanlane("status", "1")
    shop.fanlane("check", "1", "--lanes", "--include", ".env")
    assert states(shop.status()) == ["passed"]
    assert [hunk["path"] for hunk in shop.hunks()] == ["shop.py"]
    assert shop.fanlane("check", "1", "--json")["state"] == "passed"


def test_the_latest_word_on_the_check_holds(numbers):
    numbers.write({"fanlane.toml": 'check = "true"\n'})
    numbers.run("echo a > f", "echo b > f", options=("--check", "grep -q a f"))
    assert numbers.fanlane("check", "last", "--lanes", "--json")["pick"] == "A"
    numbers.write({"fanlane.toml": 'check = "grep -q b f"\n'})
    assert numbers.fanlane("check", "last", "--lanes", "--json")["pick"] == "B"
    assert numbers.fanlane("check", "last", "--lanes", "--check", "exit 127", "--json")["pick"] is None
    assert "Add --lanes" in numbers.fanlane("check", "last", "--include", "x", status=2)


def test_results_are_remembered_until_the_packages_change_or_the_user_asks(shop, counter):
    calls, options = counter
    shop.write({"f": "base\n"})
    shop.run("echo one > f", "echo $FANLANE_TASK > f", options=options, task="two")
    shop.fanlane("follow-up", "last", "B", "three")
    shop.status("--wait")
    shop.run("echo four > f", options=options)
    assert sorted(calls) == ["base", "four", "one", "three", "two"]
    calls.clear()
    shop.fanlane("check", "last", "--lanes")
    assert sorted(calls) == ["base", "four"]
    calls.clear()
    shop.sh(f"touch {SITE}/dep.py")
    shop.run("true", options=options)
    assert calls == ["base"]


@pytest.mark.parametrize("padding", [0, 2000], ids=["copied", "layered"])
@pytest.mark.parametrize("is_built", [True, False], ids=["built", "clean"])
def test_a_lanes_check_compiles_only_what_it_changed(user, padding, is_built):
    rules = "all: target/a.o target/b.o\ntarget/%.o: %.c\n\tmkdir -p target; cp $< $@\n"
    user.commit({".gitignore": "target\n", "Makefile": rules, "a.c": "", "b.c": ""})
    if is_built:
        user.sh(f"mkdir target; cd target; seq {padding} | xargs -r touch")
    assert states(user.run("echo x > a.c", options=("--check", "make"))) == ["passed"]
    output = user.fanlane("log", "last", "A", "--check")
    assert "cp a.c" in output and "cp b.c" not in output


@pytest.mark.parametrize("padding", [0, 2000], ids=["copied", "layered"])
def test_a_later_build_of_the_users_is_not_tested_as_the_lanes(user, padding):
    build = "[ target/app -nt src ] || cp src target/app; grep -q good target/app"
    user.commit({".gitignore": "target\n", "src": "broken\n", "notes": ""})
    user.sh(f"mkdir target; cd target; seq {padding} | xargs -r touch")
    user.run("echo more >> notes", options=("--check", build))
    user.sh(f"echo good > src; {build}")
    user.fanlane("follow-up", "last", "A", "go on")
    assert states(user.status("--wait")) == ["failed"]
    user.fanlane("check", "last", "--lanes")
    assert states(user.status()) == ["failed"]


@pytest.mark.parametrize(
    ("provider", "padding", "noatime"),
    [
        ("bubblewrap", 0, False),
        ("bubblewrap", 2000, False),
        ("podman", 2000, False),
        ("bubblewrap", 0, True),
        ("podman", 0, True),
    ],
)
def test_code_that_the_command_never_builds_has_no_verdict(user, provider, padding, noatime):
    if noatime:
        user.env["XDG_STATE_HOME"] = f"{os.environ['FANLANE_TEST_REFLINK']}/{user.root.name}"
    user.configure("", provider)
    files = {
        "shop/__init__.py": "",
        "shop/unused.py": "",
        "shop/fast.c": "",
        "other/__init__.py": "",
        "test_a.py": SUITE,
    }
    user.commit({**files, **{f"data/{number}": "" for number in range(padding)}})
    edits = ("shop/unused.py", "other/__init__.py", "shop/fast.c")
    run = user.run(*(f"echo >> {path}" for path in edits), options=("--check", "python3 -B -m unittest test_a"))
    assert states(run) == ["passed", "error", "error"]
    assert all(path in lane["check"]["summary"] for path, lane in zip(edits[1:], run["lanes"][1:], strict=True))


def test_cross_tests_can_be_turned_off_by_themselves(shop):
    lanes = ("echo 'N = 2' > shop.py; sed 's/import shop/import shop; assert shop.N == 2/' test_shop.py > test_new.py",)
    run = shop.run(*lanes, "echo 'N = 3' > shop.py", options=(*IN_VENV, "--no-cross-tests"))
    assert (states(run), compared(shop)["grid"]) == (["passed", "passed"], None)
    assert shop.fanlane("check", "last", "--lanes", "--cross-tests", "--json")["grid"]
