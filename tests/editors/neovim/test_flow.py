"""Starting, watching and keeping, from the first keystroke to the bytes on disk."""

import json

import psutil

from tests.editors.neovim.neovim import on_the_oldest
from tests.support.user import NUMBERS, User

# A lane that goes on until it is cancelled.
FOREVER = 'i=0; while :; do i=$((i+1)); echo "tick $i %f%{1+1}"; sleep 0.1; done'


def agents(**commands):
    return "".join(f"[agents.{name}]\ncommand = {json.dumps(command)}\n" for name, command in commands.items())


def add_lane(editor, name):
    editor.sees("a agents")
    editor.type("a")
    editor.choose(f"Add {name} ")


def test_the_whole_flow(neovim, user):
    user.commit({"a.txt": NUMBERS, "notes": "saved\n", "index.html": "Hello\n"})
    user.configure(
        agents(
            upper='sed -i -e 3s/line/LINE/ -e 9s/line/both/ a.txt; cat notes; echo "$FANLANE_TASK"',
            digits="sed -i -e 3s/line/1234/ -e 9s/line/both/ -e 20s/line/5678/ a.txt",
        )
    )
    editor = neovim("notes", size=(120, 60), settings=["set statusline=%f\\ %{v:lua.require'fanlane'.status()}"])
    editor.type("ounsaved thought<Esc>:silent edit a.txt<CR>")

    editor.type("2GVj:Fanlane run<CR>")
    editor.sees(r"\+ a.txt:2-3")
    editor.type("Shout a little.<CR>Keep 100% of the rest.<Esc><CR>")
    editor.sees("Cannot start yet")
    add_lane(editor, "upper")
    editor.sees(r"Start 1 lane\?")
    editor.type("e")
    editor.sees(r"Task · 1 attached(?s:.*)Shout a little\.(?s:.*)Keep 100% of the rest\.")
    editor.command("wq")
    add_lane(editor, "digits")
    editor.sees(r"Start 2 lanes\?(?s:.*)bubblewrap(?s:.*)notes")
    editor.type("<CR>")

    editor.sees(r"Lineage(?s:.*)● A .*upper.*done(?s:.*)● B .*digits.*done(?s:.*)Comparison(?s:.*)Ranking")
    editor.type("<Tab><CR>")
    editor.sees(r"Result +Summary (?s:.*)Changes +modified +a\.txt(?s:.*)Files (?s:.*)Network ")
    editor.type("<CR>t")
    editor.sees(r"\| unsaved thought\n.*Shout a little\.\n.*Keep 100% of the rest\.(?s:.*)line 2\n.*line 3")
    assert user.read("notes") == "saved\n"
    assert {hunk["path"] for hunk in user.hunks()} == {"a.txt"}

    editor.type("qR")
    editor.is_at("a.txt", 3)
    editor.sees(r"^\+ LINE 3")
    editor.type("ggOtyped<Esc>]hdo")
    editor.is_at("a.txt", 10)
    editor.type("4G")
    editor.sees(r"lane B .*conflict.*dc show.*\n  LINE 3\n  line 4")
    editor.type("dc")
    editor.sees(r"^- LINE 3\n.*\n\+ 1234 3")
    editor.type("/line 20<CR>do")
    editor.sees(r"^  5678 20")
    editor.settle()
    editor.type("u")
    editor.sees(r"^- line 20\n\+ 5678 20")
    editor.type("21G.")
    editor.sees(r"^  5678 20")
    editor.save()
    editor.quit()

    editor = neovim("a.txt")
    editor.command("Fanlane quickfix")
    editor.sees(r"^a\.txt\|10\|.*both 9.*A, B")
    editor.type("<C-w>p10Gdo")
    editor.sees(r"^ *both 9")
    editor.save()
    wanted = NUMBERS.replace("line 3\n", "LINE 3\n").replace("line 9\n", "both 9\n").replace("line 20", "5678 20")
    assert user.read("a.txt") == "typed\n" + wanted

    editor.command("Fanlane run Once more")
    editor.sees(r"Start 2 lanes\?(?s:.*)Once more")
    editor.type("o")
    editor.choose("Number of lanes")
    editor.type("<C-u>3<CR>")
    editor.sees(r"Start 3 lanes\?")

    def choose(*entries):
        editor.sees("o options")
        editor.type("o")
        for entry in entries:
            editor.choose(entry)

    choose("Spending", "Total budget")
    editor.type("$2.50<CR>")
    choose("Browser, GPU and previews", "Preview command", "Use python3 -m http.server")
    choose("Browser, GPU and previews", "Preview command: python3", "No previews")
    choose("Browser, GPU and previews", "Give lanes this machine's GPU: no")
    editor.sees("Lanes get the GPU")
    editor.type("x")
    editor.sees_no("Lanes get the GPU")
    editor.sees(r"Start 3 lanes\?")
    editor.type("<CR>")
    editor.sees("Run 2: Once more")
    editor.command("Fanlane run And again")
    choose("Spending", r"Total budget in USD: 2\.5")
    editor.type("<CR>")
    choose("Browser, GPU and previews", "Preview command: none")


def test_watching_never_takes_a_key(neovim, user):
    user.commit({"a.txt": "a\n"})
    run = user.run(f"curl -s https://docs.example.test; {FOREVER}", FOREVER, options=["--detach"], task="100%f %{1+1}")
    editor = neovim("a.txt", size=(80, 40), settings=["set statusline=%!v:lua.require'fanlane'.statusline()"])

    editor.until(lambda: editor.eval("getcompletion('Fanlane log ', 'cmdline')") == ["A", "B", run["id"]])
    editor.sees("2 running")
    editor.sees("Lane A .*was denied docs.example.test")
    editor.command("Fanlane actions")
    editor.choose("Allow docs.example.test for lane A")
    editor.sees("Lane A may now reach")

    editor.command("Fanlane log")
    editor.choose("B ")
    seen = int(editor.sees(r"tick (\d+) %f%\{1\+1\}\n\n")[1])
    editor.until(lambda: editor.place[1] > seen + 25, "the transcript follows its end")
    editor.type("gg")
    length = len(editor.lines)
    editor.until(lambda: len(editor.lines) > length)
    assert editor.place[1] == 1

    editor.type("q:vertical Fanlane<CR>")
    editor.sees(r"100%f %\{1")
    editor.type("<Tab>C")
    editor.sees("A .*cancelled")
    editor.type("qAbefore ")
    editor.settle()
    count = len(editor.messages)
    user.fanlane("cancel", "last")
    editor.until(lambda: len(editor.messages) > count, "attention")
    editor.type("after<Esc>")
    editor.has_lines(["abefore after"])

    editor.lua("require('fanlane.state').overview.status = '50%f %{1+1}'; vim.cmd('redrawstatus')")
    editor.sees(r"^50%f %\{1\+1\}$")
    assert len(editor.messages) == count + 1


@on_the_oldest
def test_the_dashboards_cursor_stays_on_its_lane_and_a_whole_run_is_cancelled_only_on_request(neovim, user):
    user.commit({"a.txt": "a\n"})
    user.run("true", *["sleep 600"] * 3, options=["--detach"])
    editor = neovim("a.txt", size=(120, 60))

    def states():
        return {lane["id"]: lane["state"] for lane in user.status()["lanes"]}

    editor.command("Fanlane")
    editor.sees(r"∅ A .*done(?s:.*)B .*running(?s:.*)C .*running(?s:.*)D .*running")
    editor.type("<Tab><Tab><Tab>")
    editor.until(lambda: " C " in editor.eval("getline('.')"), "the cursor is on lane C")
    user.fanlane("discard", "last", "A", "--yes")
    editor.sees_no("∅ A ")
    editor.type("C")
    editor.sees("cancelled")
    editor.until(lambda: states() == {"B": "running", "C": "cancelled", "D": "running"}, "only C is cancelled")

    user.fanlane("discard", "last", "C", "--yes")
    editor.until(lambda: editor.place[1] == 1, "the cursor leaves the lanes")
    editor.type("C")
    editor.sees(r"Cancel run \d+\?")
    editor.sees("q close")
    assert states() == {"B": "running", "D": "running"}
    editor.type("y")
    editor.until(lambda: set(states().values()) == {"cancelled"}, "the run is cancelled")


@on_the_oldest
def test_every_kind_of_action(neovim, user):
    user.commit({"a.txt": "a\n"})
    user.run('echo "$FANLANE_TASK" >> a.txt', "echo other > b.txt", task="first")
    editor = neovim("a.txt", size=(160, 50))

    editor.command("Fanlane branch A")
    editor.until(lambda: editor.eval("getcmdtype()") == "@")
    editor.type("kept<CR>")
    editor.sees("y go ahead")
    assert "kept" not in user.sh("git branch")
    editor.type("y")
    editor.until(lambda: "kept" in user.sh("git branch"))
    editor.settle()

    editor.type("<Esc>:Fanlane follow-up A<CR>")
    editor.sees("<C-s> send")
    editor.type("second<CR>third<C-s>")
    editor.until(lambda: "third" in user.fanlane("diff", "last", "A", status=None))

    editor.command("Fanlane actions B")
    editor.choose("(?i:.*shell)")
    editor.until(lambda: editor.eval("&buftype") == "terminal")
    editor.type("echo in $(cat b.txt); exit<CR>")
    editor.sees(r"in other(?s:.*)Process exited")
    editor.type(r"<C-\><C-n>:bwipeout!<CR>")

    editor.command("Fanlane discard B")
    editor.sees("y go ahead")
    editor.type("q")
    editor.command("Fanlane diff B")
    editor.sees(r"\+other")
    editor.type("q:Fanlane discard B<CR>")
    editor.sees("y go ahead")
    editor.type("y")
    editor.until(lambda: [lane["id"] for lane in user.status()["lanes"]] == ["A"])


@on_the_oldest
def test_editors_share_runs_and_spare_each_other(neovim, user):
    user.commit({"a.txt": "a\n"})
    namesake = User(user.root, f"elsewhere/{user.project.name}")
    namesake.commit({"a.txt": "a\n"})
    user.configure(agents(forever=FOREVER))
    first, second, third = neovim(), neovim(), neovim(cwd=namesake.project)

    for editor, task in ((first, "of the first"), (second, "of the second"), (third, "of the third")):
        editor.command(f"Fanlane run {task}")
        if "Cannot" in editor.sees("Cannot start yet|Start 1 lane")[0]:
            add_lane(editor, "forever")
            editor.sees("Start 1 lane")
        editor.type("<CR>")
        editor.sees(f"{task}(?s:.*)A .*running")
    first.quit()
    for server in psutil.Process(second.process.pid).children():
        server.terminate()
    second.sees("Not connected")

    second.type("<CR>:Fanlane dashboard last<CR>")
    second.sees("of the second")
    second.type("[[")
    ticks = int(second.sees(r"of the first(?s:.*)running.*tick (\d+)")[1])
    second.until(lambda: int(second.sees(r"tick (\d+)")[1]) > ticks, "the closed editor's lane goes on")
    assert len(second.eval("getcompletion('Fanlane compare ', 'cmdline')")) == 2
    assert len(third.eval("getcompletion('Fanlane compare ', 'cmdline')")) == 1


def test_every_kind_of_input(neovim):
    editor = neovim()

    def ask(kind, **more):
        action = {
            "id": "x",
            "command": "fanlane.x",
            "arguments": {"run": "1"},
            "input": {"argument": "it", "prompt": kind, "kind": kind, **more},
        }
        action["input"] |= {"options": ["A", "B"]}
        code = "require('fanlane.actions').perform(..., { send = function(given) _G.given = given.it end })"
        editor.lua(f"_G.given = nil; vim.schedule_wrap(function(...) {code} end)(...)", action)

    def answered(keys, wanted):
        editor.type(keys)
        editor.until(lambda: editor.lua("return _G.given") == wanted)

    ask("lanes", value="A")
    editor.sees(r"lanes \(A B\): A")
    answered(", b <CR>", ["A", "B"])
    ask("text", value="A subject\n\nA body")
    editor.has_lines(["A subject", "", "A body"])
    answered("A!<C-s>", "A subject!\n\nA body")
    ask("message", may_be_empty=True)
    editor.sees("<C-s> send")
    answered("<C-s>", "")

    editor.type("qa")
    editor.until(lambda: editor.eval("reg_recording()"))
    ask("secret")
    editor.sees("A macro is being recorded")
    editor.type("<Esc>q")
    editor.until(lambda: not editor.eval("reg_recording()"))
    ask("secret")
    editor.sees("^secret:")
    answered("sk-1<CR>", "sk-1")
    assert "sk-1" not in editor.eval("execute('history all') . execute('registers')")
