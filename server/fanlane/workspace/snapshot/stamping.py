"""Stamps the files of many folders in other processes, since `lstat` is most of a warm snapshot's time.

Threads would only fight over the interpreter's lock. Each process runs this file alone, so it imports only from the
standard library.
"""

import marshal
import os
import stat
import sys
from collections.abc import Iterator

type Stamped = tuple[dict[str, int], int, list[str]]
"""Of one folder: the stamps of its settled files by path, their size together, and the names of its other entries."""

FEWEST_FOLDERS = 200
"""For each process. Fewer are done sooner than it starts."""
_MOST_PROCESSES = 4


def file_stamp(found: os.stat_result) -> int:
    return hash((found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino))


def stamped_ahead(root: str, folders: list[str], settled: int) -> Iterator[tuple[str, Stamped | None]]:
    """Each folder, in order. The caller lists those that come with `None`: its own share, and any that failed.

    A settled file is a regular one whose change time, in nanoseconds, is no later than `settled`.
    """
    # Imported here, so that the other processes start without them.
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    def ask(share: list[str]) -> dict[str, Stamped]:
        command = [sys.executable, "-I", "-S", "-X", "utf8", __file__]
        try:
            done = subprocess.run(command, input=marshal.dumps((root, share, settled)), capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError):
            return {}
        answers: dict[str, Stamped] = marshal.loads(done.stdout)
        return answers

    count = max(min(len(folders) // FEWEST_FOLDERS, os.cpu_count() or 1, _MOST_PROCESSES), 1)
    own, *shares = (folders[len(folders) * n // count : len(folders) * (n + 1) // count] for n in range(count))
    with ThreadPoolExecutor(count) as pool:
        asked = pool.map(ask, shares)
        yield from ((folder, None) for folder in own)
        for share, answers in zip(shares, asked, strict=True):
            yield from ((folder, answers.get(folder)) for folder in share)


def _stamp_folder(root: str, folder: str, settled: int) -> Stamped | None:
    stamps, size, others = {}, 0, []
    try:
        here = os.open(f"{root}/{folder}", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            for name in os.listdir(here):
                found = os.lstat(name, dir_fd=here)
                if stat.S_ISREG(found.st_mode) and found.st_ctime_ns <= settled:
                    stamps[f"{folder}/{name}"] = file_stamp(found)
                    size += found.st_size
                else:
                    others.append(name)
        finally:
            os.close(here)
    except OSError:
        return None
    return stamps, size, others


def _main() -> None:
    root, folders, settled = marshal.loads(sys.stdin.buffer.read())
    sys.stdout.buffer.write(marshal.dumps({folder: _stamp_folder(root, folder, settled) for folder in folders}))


if __name__ == "__main__":
    _main()
