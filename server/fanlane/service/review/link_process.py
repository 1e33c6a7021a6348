"""Links hunks in a process of its own.

A lane wrote the files, and the parser is native code that cannot be interrupted. Here it can hang or crash without
harm, and it takes neither the language server's memory nor its interpreter lock.
"""

import contextlib
import gc
import json
import pickle
import signal
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import asdict
from functools import cache

from fanlane.links.language import Language
from fanlane.links.outline import Outline
from fanlane.links.sources import Source

FILE_SECONDS = 4.0
LANE_SECONDS = 10.0
"""Both are of the processor's time, so that a busy machine gives the same links."""
_ATTEMPTS = 3


def link_apart(lanes: Sequence[Sequence[Source]]) -> list[str | None]:
    """Each lane's `LaneLinks` as JSON, or `None` if it has none to give. A file that ends the process is left out."""
    results, avoided, failures = list[str | None](), set[str](), 0
    while len(results) < len(lanes):
        job = pickle.dumps((lanes[len(results) :], avoided, FILE_SECONDS, LANE_SECONDS))
        try:
            command = [sys.executable, "-E", "-P", "-m", __name__]
            output = subprocess.run(command, input=job, capture_output=True, cwd="/", check=False).stdout
        except OSError:
            output = b""
        reading = None
        for line in output.decode().split("\n")[:-1]:
            if line.startswith("{"):
                results.append(line)
                reading, failures = None, 0
            else:
                reading = json.loads(line)
        if len(results) < len(lanes):
            failures += 1
            avoided.add(reading or "")
            if reading is None or failures == _ATTEMPTS:
                results.append(None)
                failures = 0
    return results


def _say(value: object) -> None:
    print(json.dumps(value), flush=True)


def _serve(lanes: Sequence[Sequence[Source]], avoided: Collection[str], for_file: float, for_lane: float) -> None:
    """Prints the path of each file before it is parsed, `null` after that, and then the lane's links."""
    from fanlane.links.needs import link
    from fanlane.links.reading import read

    @cache
    def parse(language: Language, path: str, text: str) -> Outline | None:
        if (name := f"{len(text)} {path}") in avoided:
            return None
        _say(name)
        signal.setitimer(signal.ITIMER_PROF, for_file)
        outline = None
        with contextlib.suppress(Exception):  # A tree that no rule expects must not cost the other files their links.
            outline = read(language, path, text)
        signal.setitimer(signal.ITIMER_PROF, for_lane)
        _say(None)
        return outline

    for sources in lanes:
        signal.setitimer(signal.ITIMER_PROF, for_lane)
        _say(asdict(link(sources, parse)))


if __name__ == "__main__":
    gc.disable()
    # The kernel ends the process when the timer runs out, even inside the parser.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    _serve(*pickle.load(sys.stdin.buffer))
