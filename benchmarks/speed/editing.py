"""The language server: its start, its answers while the user types and while lanes stream, and memory."""

import json
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks.speed.bench import FANLANE, Bench, Row, seconds
from benchmarks.speed.client import Client, Message
from fanlane.lsp.session import TYPING_SECONDS

SERVER = (FANLANE, "lsp")
EMPTY_SERVER = (sys.executable, "-c", "from pygls.lsp.server import LanguageServer as S; S('empty', '0').start_io()")
CHANGES = "fanlane/hunkChanges"
FILE = "src/0/0/0.txt"
IDLE_SECONDS = 50
STREAM = "curl -s https://denied.test/; while :; do echo $FANLANE_LANE is streaming a line of output; sleep 0.1; done"


def within(measure: str, times: Sequence[float], target: int) -> Row:
    most = quantiles(times, n=20)[-1] * 1000
    return Row(
        measure, f"95% within {most:.1f} ms; median {median(times) * 1000:.1f} ms", f"{target} ms", most <= target
    )


def under(measure: str, processes: Sequence[psutil.Process], target: int) -> Row:
    used = sum(process.memory_info().rss for process in processes) >> 20
    return Row(measure, f"{used} MB", f"{target} MB", used < target)


def start(bench: Bench, command: Sequence[str]) -> float:
    started = time.perf_counter()
    client = Client(bench, command)
    taken = time.perf_counter() - started
    client.close()
    return taken


class Buffer:
    def __init__(self, client: Client, path: Path) -> None:
        self._client, self._uri, self.lines, self.version = client, path.as_uri(), path.read_text().splitlines(True), 1
        opened = {"uri": self._uri, "languageId": "text", "version": 1, "text": "".join(self.lines)}
        client.notify("textDocument/didOpen", {"textDocument": opened})
        client.on_edit = self.apply

    def replace(self, place: Message, line: str) -> None:
        self.lines[place["start"]["line"] : place["end"]["line"]] = [line]
        self.version += 1
        name = {"uri": self._uri, "version": self.version}
        changes = [{"range": place, "text": line} if self._client.sends_ranges else {"text": "".join(self.lines)}]
        self._client.notify("textDocument/didChange", {"textDocument": name, "contentChanges": changes})

    def apply(self, edit: Message) -> None:
        (change,) = edit["documentChanges"][0]["edits"]
        self.replace(change["range"], change["newText"])

    def type_a_line(self) -> None:
        """At the top, so that every hunk moves."""
        top = {"line": 0, "character": 0}
        self.replace({"start": top, "end": top}, f"typed {self.version}\n")
        self._client.until(lambda it: it.get("method") == CHANGES and it["params"]["version"] == self.version)

    def hover(self) -> None:
        self._client.request(
            "textDocument/hover", {"textDocument": {"uri": self._uri}, "position": {"line": 9, "character": 0}}
        )


def less_debounce(taken: float) -> float:
    """The server does nothing for a keystroke during its pause. An answer that came sooner counts in full."""
    return taken - TYPING_SECONDS if taken > TYPING_SECONDS else taken


def idle(folder: Path) -> Row:
    """Measured for long enough to include one of the server's looks at every file."""
    bench = Bench(folder / "idle", 4000)
    client = Client(bench, SERVER)
    client.do("run", task="Edit.", commands=["sed -i '5s/line/LINE/' src/*/*/*"], providers=["bubblewrap"])
    bench.run(FANLANE, "status", "last", "--wait")
    assert "in 4,000 files" in client.do("review")["message"]
    time.sleep(2)
    server = psutil.Process(client.process.pid)
    before = sum(server.cpu_times()[:4])
    time.sleep(IDLE_SECONDS)
    share = (sum(server.cpu_times()[:4]) - before) / IDLE_SECONDS
    (bench.project / FILE).write_text("changed on disk\n")
    client.until(lambda it: it.get("method") == CHANGES and it["params"]["path"] == FILE)
    client.close()
    return Row("an idle server with 4,000 files under review", f"{share:.2%} of a core", "0.5%", share < 0.005)


def typing_and_accepting(bench: Bench, editor: str) -> Generator[Row, None, tuple[Client, Buffer]]:
    client = Client(bench, SERVER, editor)
    edits = [f"sed -i '{10 + 50 * lane}~400s/line/LANE {lane}/' {FILE}" for lane in range(8)]
    client.do("run", task="Edit.", commands=edits, providers=["bubblewrap"])
    bench.run(FANLANE, "status", "last", "--wait")
    buffer = Buffer(client, bench.project / FILE)
    client.do("review")
    buffer.type_a_line()
    hunks = json.loads(bench.run(FANLANE, "hunks", "last", "--json"))["hunks"]
    assert len(hunks) == 200
    accepts, keystrokes = [], []
    for hunk in hunks[::4]:
        accepts.append(seconds(partial(client.do, "accept", hunks=[hunk["id"]])))
        keystrokes += [less_debounce(seconds(buffer.type_a_line)) for _ in range(3)]
    pause = f"less the debounce of {TYPING_SECONDS * 1000:.0f} ms"
    case = f"10,000 lines, 200 hunks, 8 lanes; {'ranges' if client.sends_ranges else 'whole texts'}, as from {editor}"
    yield within(f"hunks placed again after a keystroke ({case}), {pause}", keystrokes, 16)
    yield within("an accept there", accepts, 30)
    return client, buffer


def rows(folder: Path) -> Iterator[Row]:
    bench = Bench(folder / "editing", 1, lines=10_000)
    ours, empty = map(median, zip(*((start(bench, SERVER), start(bench, EMPTY_SERVER)) for _ in range(9)), strict=True))
    yield Row(
        "`initialize`",
        f"{ours:.2f} s against {empty:.2f} s for an empty server: {ours / empty:.2f}x",
        "1.5x",
        ours <= 1.5 * empty,
    )

    client, _ = yield from typing_and_accepting(Bench(folder / "neovim", 1, lines=10_000), "Neovim")
    client.close()
    client, buffer = yield from typing_and_accepting(bench, "Visual Studio Code")

    run = client.do("run", task="Stream.", commands=[STREAM], count=50, providers=["bubblewrap"])
    while not all("streaming" in lane["action"] for lane in client.do("status")["lanes"]):
        time.sleep(0.5)
    requests = []
    for _ in range(300):
        requests.append(seconds(buffer.hover))
        time.sleep(0.02)
    yield within("editor requests while 50 lanes stream output", requests, 50)
    runner = psutil.Process(run["runner_pid"])
    (broker,) = [each for each in runner.children() if "fanlane.broker" in " ".join(each.cmdline())]
    yield under("memory of the server", [psutil.Process(client.process.pid)], 120)
    yield under("memory of the runner and broker with 50 lanes", [runner, broker], 400)
    client.do("cancel")
    client.close()
    yield idle(folder)
