"""No verb lets a guarded key in, commits what is private, or writes what undo cannot restore."""

import json
from pathlib import Path

import pytest

from tests.support.keys import KEY, holding
from tests.support.user import NUMBERS, tree

CREDENTIAL = '[credentials.vendor]\nenv = "VENDOR_KEY"\nhosts = ["api.vendor.test"]\n'


@pytest.fixture
def keyed(user):
    user.commit({"f": "x\n"})
    user.env["VENDOR_KEY"] = KEY
    user.configure(CREDENTIAL)
    return user


def finished(user):
    return user.status("--wait")


def mode(path):
    return path.stat().st_mode & 0o777


async def test_a_key_in_a_file_or_in_the_users_words_reaches_no_lane(keyed, open_front_end):
    keyed.write({"notes": f"{KEY}\n", "id_rsa": "private\n", "new.py": "pass\n"})
    front = await open_front_end()
    await front.done("run", task=f"use {KEY}", commands=['echo "$FANLANE_TASK" $(ls) >> f'])
    notes = "\n".join(finished(keyed)["notes"])
    assert "count as ignored: id_rsa." in notes and "do not have them: notes." in notes and "Your text held" in notes
    for verb in ("followUp", "fork"):
        await front.done(verb, run="last", lane="A", text=f"{verb} {KEY}")
        finished(keyed)
    assert keyed.hunk("fork")["new_text"].splitlines() == [
        f"{word} withheld-vendor-key f new.py" for word in ("use", "followUp", "fork")
    ]
    assert "'vendor'" in (await front.refused("run", task="t", commands=[f"echo {KEY}"])).text
    assert holding(keyed.state) == []


async def test_the_plan_names_what_stays_out(keyed, open_editor):
    keyed.write({".env": "A=1\n", "notes": KEY})
    editor = await open_editor(plugin=True)
    editor.open("f")
    editor.type("f", KEY)
    notes = "\n".join((await editor.do("plan", task="t", commands=["true"]))["notes"])
    assert "as ignored: .env." in notes and "have them: notes." in notes and "what is saved of: f." in notes
    assert holding(keyed.state) == []


def test_a_key_from_a_command_stays_out_of_answers_patches_and_outside_files(user):
    user.commit({"puppet.py": Path("tests/agents/puppet.py").read_text(), "notes": KEY})
    user.write({user.home / "key": KEY, user.home / "data/in/a": f"a {KEY}\n", user.home / "AGENTS.md": f"b {KEY}\n"})
    user.write({user.home / "bin/tool": f"#!/bin/sh\necho c {KEY}\n"})
    user.sh("chmod +x ~/bin/tool")
    user.env["PATH"] += f":{user.home}/bin"
    agent = '[agents.puppet]\nacp = ["python3", "puppet.py", "{}"]\n'
    user.configure(f'mounts = ["~/data"]\n{CREDENTIAL}command = "cat key"\n{agent}')
    form = {"mode": "form", "message": "Key?", "requestedSchema": {"properties": {"key": {"type": "string"}}}}
    look = "import os; os.system('(cat ~/data/in/a ~/AGENTS.md; tool; tail -n 1 ~/heard) > seen')"
    steps = json.dumps([["request", "elicitation/create", form], ["receive"], ["python", look]])
    user.fanlane("run", steps, "--agent", "puppet", "--credential", "vendor", "--ask", "--detach")
    user.wait_for(lambda lanes: lanes[0]["question"])
    user.fanlane("answer", "last", "A", KEY)
    finished(user)
    assert user.hunk("withheld")["new_text"].count("withheld-vendor-key") == 4

    user.env["GH_TOKEN"] = KEY
    (user.home / "p.patch").write_text(f"--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+{KEY}\n")
    assert "p.patch holds the key" in user.fanlane("import", user.home / "p.patch", status=2)
    assert holding(user.state) == []


@pytest.mark.parametrize(
    "written",
    [
        {"ANTHROPIC_API_KEY": KEY},
        {"ANTHROPIC_BASE_URL": "https://gateway.test", "ANTHROPIC_CUSTOM_HEADERS": f"Authorization: Basic {KEY}"},
    ],
)
def test_a_key_in_an_agents_settings_stays_out_of_a_run_that_is_not_granted_it(user, written):
    user.commit({"notes": KEY})
    user.write({user.home / ".claude/settings.json": json.dumps({"env": written}), user.home / "data/a": KEY})
    user.configure('mounts = ["~/data"]')
    user.run("cat ~/data/a notes > seen; true")
    assert (user.hunk("withheld")["new_text"], holding(user.state)) == ("withheld-anthropic-key", [])


def test_a_key_from_a_command_stays_out_of_a_later_check(user):
    user.commit({"f": "x\n"})
    user.write({user.home / "key": KEY})
    user.configure(f'{CREDENTIAL}command = "cat key"')
    user.fanlane("run", "t", "--command", "true", "--credential", "vendor")
    user.write({"a.txt": KEY, "b.txt": "typed later"})
    assert "typed later" in user.fanlane("check", "last", "--check", "! cat *.txt", status=1)
    assert holding(user.state) == []


async def test_a_branch_holds_nothing_private_and_deletes_nothing_withheld(keyed, open_front_end):
    keyed.commit({"settings": NUMBERS, "tracked": KEY})
    keyed.sh("git update-index --skip-worktree settings; sed -i '2s/.*/mine/' settings; echo private > id_rsa")
    keyed.run("sed -i '20s/.*/lane/' settings")
    await (await open_front_end()).done("branch", run="last", lane="A", name="kept")
    assert keyed.sh("git diff --numstat HEAD kept; git rev-list --count HEAD..kept") == "1\t1\tsettings\n1\n"
    assert keyed.sh("git show kept:settings") == NUMBERS.replace("line 20", "lane")


async def test_a_lane_is_exported_once_the_project_has_moved(user, open_front_end):
    user.commit({"private": NUMBERS})
    user.sh("chmod 600 private")
    user.run("mv private renamed")
    user.project = user.project.rename(user.home / "moved")
    front = await open_front_end()
    await front.done("export", run="1", lane="A", to=str(user.home / "box"))
    await front.done("export", run="1", lane="A", to=str(user.home / "p.patch"), patch=True)
    assert [mode(user.home / name) for name in ("box", "box/renamed", "p.patch")] == [0o700, 0o600, 0o600]
    assert "is gone" in (await front.refused("branch", run="1", lane="A", name="kept")).text
    assert "is gone" in (await front.refused("export", run="1", lane="A", worktree=True)).text


async def test_undo_restores_all_that_a_direct_lane_can_reach(user, open_front_end):
    user.commit({".gitignore": "data\n*.log\nnode_modules\nlink\n", "src/f": "x\n", "private": "x\n"})
    user.write({"data/db": "precious", "src/a.log": "precious", ".env": "precious", "node_modules/a/b": "code"})
    user.write({".hypothesis/found": "precious", "data/model": "shared"})
    user.sh("ln data/model model")
    user.sh("chmod 600 private; ln -s data link; mkdir hollow; git config remote.a.url precious")
    before, front = tree(user.project, with_git=True), await open_front_end()
    wreck = "seen=$(grep -rs precious .; cat node_modules/a/b); echo > model; mv src moved; rm -rf * .[a-z]*"
    await front.done("run", task="t", commands=[f'{wreck}; mkdir new; echo "$seen" > new/seen'], direct=True)
    assert finished(user)["snapshot"]["left_out"] == [".env", ".hypothesis/", "data/", "src/a.log"]
    assert user.read("new/seen") == "code\n" and not (user.project / "src/f").exists()
    await front.done("undo")
    assert (tree(user.project, with_git=True), mode(user.project / "private")) == (before, 0o600)
