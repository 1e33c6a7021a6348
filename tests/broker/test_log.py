from fanlane.broker import log
from fanlane.model.network import LogEntry


def test_log_keeps_its_newest_lines_within_a_bound(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "FILE_BYTES", 2000)
    for number in range(200):
        log.append(tmp_path / "log", LogEntry(number, "allowed", "GET", "a.test", "/" + "x" * 10_000))
    times = [entry.time for entry in log.read_log(tmp_path / "log")]
    assert len(times) > 4
    assert times == list(range(200 - len(times), 200))
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 5000


def test_a_lanes_text_cannot_act_on_a_terminal_and_a_torn_line_is_skipped(tmp_path):
    file = tmp_path / "log"
    assert log.read_log(file) == []
    log.append(file, LogEntry(1, "denied", "GET", "a.test", "/\x1b[2J\n\udcff"))
    file.write_bytes(file.read_bytes() + b'{"time": 2, "outc')
    assert [entry.path for entry in log.read_log(file)] == ["/\\x1b[2J \\xff"]
