import json
import subprocess
import sys
from pathlib import Path

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "ranker.py"


def task(*candidates):
    diff = "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n+{}\n"
    return json.dumps(
        {"task": "t", "candidates": [{"patch": diff.format(x), "resolved": x == "ok"} for x in candidates]}
    )


def benchmark(path):
    return subprocess.run([sys.executable, BENCHMARK, path], capture_output=True, text=True, check=False)


def test_figures(tmp_path):
    (tmp_path / "data").write_text(task("a", "b", "ok", "ok") + "\n" + task("ok", "a", "a", "b"))
    rows = {line[:32].strip(): line[32:].strip() for line in benchmark(tmp_path / "data").stdout.splitlines()}
    assert rows["fanlane rank"] == rows["plain line overlap"] == "50.0%  (0.0% to 100.0%)"
    assert rows["random"] == "37.5%  (25.0% to 50.0%)"
    assert rows["ceiling"] == "100.0%  (100.0% to 100.0%)"


def test_other_data_is_refused(tmp_path):
    (tmp_path / "data").write_text("{}")
    done = benchmark(tmp_path / "data")
    assert done.returncode == 1
    assert "is not in the form" in done.stderr


def test_the_ranking_of_lanes_is_measured_in_a_sandbox(tmp_path):
    def lane(body, result):
        asserts = [f"assert size(-2) == {result}", "assert size(1) == 1"]
        return {"body": f"    return {body}\n", "asserts": asserts, "correct": result == 2}

    lanes = [lane("n", -2), lane("+n", -2), lane("abs(n)", 2)]
    (tmp_path / "data").write_text(json.dumps({"task": "t", "prompt": "def size(n):\n", "lanes": lanes}))
    command = [sys.executable, "-m", "benchmarks.behaviour", tmp_path / "data"]
    quick, real = (
        subprocess.check_output([*command, *more], cwd=BENCHMARK.parents[1], text=True) for more in ([], ["--unittest"])
    )
    rows = {line[:32].strip(): line[32:].split()[:1] for line in quick.splitlines()}
    assert [rows[name] for name in ("fanlane", "after one question", "at random")] == [["0.0%"], ["100.0%"], ["33.3%"]]
    # Each lane passes its own tests, so the first that starts is the last.
    assert [rows[f"until-pass: {name}"] for name in ("lanes saved", "correct")] == [["66.7%"], ["33.3%"]]
    assert quick == real
