import subprocess
import sys


def test_figures(tmp_path):
    lines = ["/* Text. */", "int one;", "/* More. */", "int two;", "/* The end. */"]
    changed = [lines[0], "#define SIZE 1", *lines[1:3], "int two = SIZE;", lines[4], "int three;"]
    for name, text in (("old", lines), ("new", changed)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.c").write_text("\n".join(text) + "\n")
    command = [sys.executable, "-m", "benchmarks.needs", "c", tmp_path / "old", tmp_path / "new"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[1:] == [
        "hunks taken for one: median 1 (33.3%), mean 1.33 (44.4%), 90th percentile 2 (66.7%)",
        "alone: no name undefined in 2 of 3 (66.7%), no new error at all in 2",
        "with its needs: no name undefined in 3 of 3 (100.0%), no new error at all in 3",
    ]
