"""A seeded state machine: one user, a terminal and two editor windows, doing anything in any order.

Each line that a lane adds is unique, `lane-7`, and so is each that the user types, `mine-8`. So the texts alone tell
whose work a verb has put in or taken out. `--days 200` runs it long.
"""

import contextlib
import itertools
import random
import re
from collections import Counter, defaultdict

from tests.support.editor import JsonRpcException
from tests.support.front_ends import Terminal, Window
from tests.support.user import tree

STEPS = 90
FILES = {name: "".join(f"{name} {row}\n" for row in range(40)) for name in ("a.txt", "b.txt", "src/c.txt")}
GIT = "git -c user.name=u -c user.email=u@example.test"
LANES_LINE = re.compile(r"^(lane-\d+)\n", re.MULTILINE)


def lanes_lines(texts):
    return Counter(line for text in texts.values() for line in LANES_LINE.findall(text))


def without_lanes_lines(texts):
    return {name: rest for name, text in texts.items() if (rest := LANES_LINE.sub("", text))}


class Buffers(Window):
    """A window that reloads its saved buffers and has an undo of its own, as editors do."""

    def __init__(self, editor, names):
        super().__init__(editor)
        self.loaded, self.history = {name: FILES[name] for name in names}, defaultdict(list)
        for name in names:
            editor.open(name)

    def texts(self):
        return {name: self.editor.text(name) for name in self.loaded}

    async def status(self, run):
        with contextlib.suppress(JsonRpcException):
            return await self.editor.do("status", run=run)

    def catch_up(self, disk):
        for name, text in self.texts().items():
            if text == self.loaded[name] != disk[name]:
                self.editor.type(name, disk[name])
            if self.editor.text(name) == disk[name]:
                self.loaded[name] = disk[name]
            if self.history[name][-1:] != [self.editor.text(name)]:
                self.history[name].append(self.editor.text(name))


class Day:
    def __init__(self, user, windows, seed):
        self.user, self.windows, self.terminal = user, windows, Terminal(user)
        self.random, self.numbers = random.Random(seed), itertools.count()
        self.lanes = {}
        """By run and lane, the lines that it has added."""
        self.rejected, self.given_up = set(), set()
        self.accepts = []
        """What the undo log must hold: the lines that each accept put in."""
        self.seen = Counter()

    async def live(self):
        weights = {
            self.accept: 10,
            self.adjust: 4,
            self.undo: 7,
            self.undo_decision: 3,
            self.type: 5,
            self.save: 5,
            self.reject: 3,
            self.undo_in_editor: 2,
            self.stash: 2,
            self.switch_branch: 2,
            self.fan_out: 1,
            self.follow_up: 1,
            self.discard: 2,
            self.gc: 2,
            self.move_project: 1,
        }
        for _ in range(STEPS):
            (step,) = self.random.choices(list(weights), list(weights.values())) if self.lanes else [self.fan_out]
            await step(self.random.choice([self.terminal, *self.windows]))
            for window in self.windows:
                window.catch_up(self.disk())
        for (run, lane), lines in self.lanes.items():
            assert lines <= set(re.findall(r"^\+(lane-\d+)$", self.user.fanlane("diff", run, lane), re.MULTILINE))

    def disk(self):
        return {name: found[1].decode() for name, found in tree(self.user.project).items() if found}

    def everything(self):
        return [self.disk(), *(window.texts() for window in self.windows)]

    def view(self, front):
        return self.disk() | (front.texts() if front in self.windows else {})

    async def do(self, front, verb, way=None, **arguments):
        """Holds what is true of every verb. Returns its outcome, and the lanes' lines that came and went."""
        before, lines = self.everything(), lanes_lines(self.view(front))
        outcome = await (way() if way else front.attempt(verb, **arguments))
        after, now = self.everything(), lanes_lines(self.view(front))
        print(type(front).__name__, verb, arguments, "->", outcome.text)
        self.seen[verb, outcome.is_done] += 1
        assert list(map(without_lanes_lines, after)) == list(map(without_lanes_lines, before)), "the user's text"
        if verb not in ("accept", "adjust", "undo", "undoDecision") or not outcome.is_done:
            assert after == before
        await self.check_lanes(may_go=outcome.is_done)
        return outcome, now - lines, lines - now

    async def check_lanes(self, may_go):
        if not (ids := {run for run, _ in self.lanes}):
            return
        runs = [await self.windows[0].status(run) for run in ids]
        for gone in self.lanes.keys() - {(run["id"], lane["id"]) for run in runs if run for lane in run["lanes"]}:
            unreviewed = self.lanes.pop(gone) - self.rejected - self.given_up - lanes_lines(self.disk()).keys()
            assert may_go and not unreviewed, f"{gone} is gone"
            self.seen["lane gone"] += 1

    def some_lane(self):
        return self.random.choice(sorted(self.lanes))

    def some_work(self):
        """A shell script, and the lines that it adds."""
        lines = [f"lane-{next(self.numbers)}" for _ in range(self.random.randint(1, 5))]
        script = []
        for line in lines:
            name, row = self.random.choice(list(FILES)), self.random.randrange(40)
            is_new_file = self.random.random() < 0.15
            script.append(f"echo {line} > {line}.txt" if is_new_file else f"sed -i '\\|^{name} {row}$|a {line}' {name}")
        return "; ".join(script), set(lines)

    def some_selection(self, run, lane):
        """Its arguments, and the lines that it can mean."""
        kind, lines = self.random.choice(["hunk", "hunk", "file", "lane", "run"]), self.lanes[run, lane]
        if kind == "hunk" and (hunks := self.user.fanlane("hunks", run, lane, "--json")["hunks"]):
            hunk = self.random.choice(hunks)
            return {"hunks": [hunk["id"]]}, set(LANES_LINE.findall(hunk["new_text"]))
        if kind == "file":
            name = self.random.choice(list(FILES))
            hunks = self.user.fanlane("hunks", run, lane, "--json")["hunks"]
            text = "".join(hunk["new_text"] for hunk in hunks if hunk["path"] == name)
            return {"lane": lane, "files": [name]}, set(LANES_LINE.findall(text))
        if kind == "run":
            return {}, set().union(*(each for (of, _), each in self.lanes.items() if of == run))
        return {"lane": lane}, lines

    async def fan_out(self, front):
        scripts, lines = zip(*(self.some_work() for _ in range(self.random.randint(1, 3))), strict=True)
        commands = [f'if [ "$FANLANE_TASK" = start ]; then {each}; else eval "$FANLANE_TASK"; fi' for each in scripts]
        outcome, _, _ = await self.do(front, "run", task="start", commands=commands)
        assert outcome.is_done
        run = self.user.status("--wait")["id"]
        self.lanes |= {(run, lane): each for lane, each in zip("ABC", lines, strict=False)}

    async def follow_up(self, front):
        (run, lane), (script, lines) = self.some_lane(), self.some_work()
        outcome, _, _ = await self.do(front, "followUp", run=run, lane=lane, text=script)
        assert outcome.is_done
        self.user.fanlane("status", run, "--wait")
        self.lanes[run, lane] |= lines

    async def accept(self, front):
        run, lane = self.some_lane()
        selection, meant = self.some_selection(run, lane)
        _, came, went = await self.do(front, "accept", run=run, **selection)
        assert not went and came.keys() <= meant
        assert any(came.keys() <= lines for lines in self.lanes.values()), "an accept is of one lane"
        self.rejected -= came.keys()
        self.accepts += [came] * bool(came)

    async def adjust(self, _):
        (run, lane), window = self.some_lane(), self.random.choice(self.windows)
        name = self.random.choice(self.user.fanlane("hunks", run, lane, "--json")["hunks"])["id"]
        hunk, line = await window.editor.do("hunk", run=run, hunk=name), f"lane-{next(self.numbers)}"
        ways = [{"text": hunk["old_text"] + line}, {"added": [0], "removed": []}]
        how = self.random.choice(ways + [{"both": True}] * 4 * bool(hunk["rivals"]))
        outcome, came, went = await self.do(window, "adjust", run=run, hunk=name, **how)
        assert not went
        if outcome.is_done:
            assert "text" not in how or came == Counter([line])
            if "stays on offer" not in outcome.text:
                self.given_up |= set(LANES_LINE.findall(hunk["new_text"])) - came.keys()
            self.rejected -= came.keys()
            self.accepts.append(came)

    async def undo_decision(self, _):
        window = self.random.choice(self.windows)
        outcome, came, went = await self.do(window, "undoDecision", run=self.some_lane()[0])
        assert not came and bool(went) == (outcome.is_done and "Undid a reject" not in outcome.text)
        if went:
            self.accepts.reverse()
            self.accepts.remove(went)  # What went is one accept, whole.
            self.accepts.reverse()

    async def undo(self, front):
        there = lanes_lines(self.view(front))
        outcome, came, went = await self.do(front, "undo")
        assert not came
        if outcome.is_done:
            assert went == self.accepts.pop(), "one undo is the last accept"
        elif self.accepts:
            assert self.accepts[-1] - there or "later edits" in outcome.text, "an accept that is in place comes out"
            (way,) = [way for title, way in outcome.ways.items() if "the one before" not in title]
            if self.random.random() < 0.7:
                outcome, came, went = await self.do(front, "undo", way)
                assert outcome.is_done and not came and went <= self.accepts.pop()
        log = await self.windows[0].done("undo", log=True)
        assert len(re.findall(r"^\d+: ", log.text, re.MULTILINE)) == len(self.accepts)

    async def reject(self, front):
        run, lane = self.some_lane()
        selection, meant = self.some_selection(run, lane)
        outcome, _, _ = await self.do(front, "reject", run=run, **selection)
        if outcome.is_done:
            self.rejected |= meant - lanes_lines(self.view(front)).keys()

    async def discard(self, front):
        run, lane = self.some_lane()
        only = {"lane": lane} if self.random.random() < 0.6 else {}
        outcome, _, _ = await self.do(front, "discard", run=run, **only)
        if not outcome.is_done and self.random.random() < 0.3:
            self.given_up |= set().union(
                *(lines for (of, name), lines in self.lanes.items() if of == run and name == only.get("lane", name))
            )
            (way,) = [way for title, way in outcome.ways.items() if title.startswith("discard")]
            assert (await self.do(front, "discard", way))[0].is_done and (run, lane) not in self.lanes

    async def gc(self, front):
        assert (await self.do(front, "gc"))[0].is_done

    async def type(self, front):
        name, line = self.random.choice(list(FILES)), f"mine-{next(self.numbers)}\n"
        lines = self.view(front)[name].splitlines(keepends=True)
        lines.insert(self.random.randrange(len(lines) + 1), line)
        if front in self.windows and name in front.loaded:
            front.editor.type(name, "".join(lines))
        else:
            self.user.write({name: "".join(lines)})

    async def save(self, _):
        window = self.random.choice(self.windows)
        for name in window.loaded:
            window.editor.save(name)

    async def undo_in_editor(self, _):
        window = self.random.choice(self.windows)
        name = self.random.choice(list(window.loaded))
        if len(history := window.history[name]) > 1:
            history.pop()
            window.editor.type(name, history[-1])

    async def stash(self, _):
        if self.user.sh("git stash list"):
            self.user.sh(f"git stash pop || {{ git reset --hard; {GIT} stash drop; }}")
        else:
            self.user.sh(f"{GIT} stash {self.random.choice(['', '-u'])}")

    async def switch_branch(self, _):
        self.user.sh(f"git add -A; {GIT} commit --allow-empty -m more; git switch -")

    async def move_project(self, _):
        """The windows stay on the old folder, which is gone for a while."""
        (run, lane), old = self.some_lane(), self.user.project
        self.user.project = old.rename(old.with_name("moved"))
        for front in (self.terminal, self.windows[0]):
            assert not (await self.do(front, "accept", run=run, lane=lane))[0].is_done
            assert not (await self.do(front, "undo"))[0].is_done
            await self.do(front, "gc")
        await self.do(self.terminal, "discard", run=run, lane=lane)
        assert not old.exists()
        self.user.project = self.user.project.rename(old)


async def test_a_working_day(user, open_editor, day):
    user.commit(FILES)
    user.sh("git switch -qc other")
    windows = [Buffers(await open_editor(plugin=True), names) for names in (["a.txt", "b.txt"], ["a.txt"])]
    lived = Day(user, windows, seed=day)
    await lived.live()
    print(sorted(lived.seen.items(), key=str))
    assert lived.seen["accept", True] and lived.seen["undo", True]
