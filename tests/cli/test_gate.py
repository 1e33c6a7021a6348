"""The gate of a run with a browser, from the command line."""

import sqlite3
import subprocess
from contextlib import closing

from tests.support.shop import ORDER, shop
from tests.support.user import eventually


def test_the_user_approves_one_request_and_no_other_is_sent(user, tmp_path):
    def asked(item):
        run = user.wait_for(lambda lanes: f"  │ item = {item}" in (lanes[0]["question"] or {}).get("request", ()))
        assert run["lanes"][0]["state"] == "blocked"
        return run["lanes"][0]["question"]

    def blindly():
        return user.fanlane("answer", "last", "A", "yes", status=1)

    user.commit({"a.txt": "a\n"})
    with shop(user, tmp_path, "ports = [5432]") as received:
        refused = user.fanlane("run", "a task", "--command", "true", "--browser", "--allow-port", 80, status=2)
        assert "cannot read what is sent to a port" in refused
        options = ["--browser", "--setup", f"{ORDER}setup", "--check", f"{ORDER}check", "--detach"]
        user.run(f"{ORDER}tea; {ORDER}cake > denied.txt; {ORDER}$((6 * 7))pie & sleep 600", options=options)
        tea = asked("tea")
        assert tea["options"] == ["Deny", f"Approve {tea['id']}"]
        status = user.fanlane("status", "last")
        assert "│ https://shop.test/order" in status and f"approve --question {tea['id']}" in status
        assert "│ user-agent: curl" in user.fanlane("answer", "last", "A")
        assert tea["text"] == "POST to shop.test (8 B) at /order with: item=tea" and not received
        user.fanlane("answer", "last", "A", "allow")

        refused = eventually(lambda: "│ item = cake" in (said := blindly()) and said, "its question")
        assert refused == blindly() and f"A approve --question {asked('cake')['id']}" in refused
        assert "moved on" in user.fanlane("answer", "last", "A", "approve", "--question", tea["id"], status=1)
        assert "does not answer" in user.fanlane("answer", "last", "A", tea["options"][1], status=2)
        user.fanlane("answer", "last", "A", "no")
        asked("42pie")
        with closing(sqlite3.connect(user.state / "state.db")) as editor:  # It keeps the write-ahead log there.
            editor.execute("SELECT * FROM lanes").fetchall()
            user.fanlane("cancel", "last")
            assert subprocess.run(["grep", "-rlsD", "skip", "42pie", user.state], capture_output=True).stdout == b""
        user.fanlane("check", "last", "--lanes")
        assert "only an agent's turn can ask" in user.fanlane("check", "last", "--json")["output"]
        assert "only an agent's turn can ask" in user.fanlane("preview", "last", "--preview", f"{ORDER}app; false")
    assert received == [("POST", "/order", "item=tea")]
    assert "The user denied this request" in user.hunks()[0]["new_text"]
    assert "You approved: POST to shop.test" in user.fanlane("log", "last", "A")
    assert "1 approved, 1 denied, 1 withdrawn" in user.fanlane("authority", "last", "A")


def test_an_npm_install_does_not_wait_at_the_gate_for_its_audit(user, tmp_path):
    user.commit({"package.json": "{}", "money/package.json": '{"name": "money", "version": "1.0.0"}'})
    install = "npm install --no-update-notifier --registry https://shop.test ./$(npm pack --silent ./money)"
    with shop(user, tmp_path) as received:
        user.run(install, f"{install} --audit", options=["--browser", "--no-check", "--detach"])
        run = user.wait_for(lambda lanes: {lane["state"] for lane in lanes} <= {"done", "failed", "blocked"})
        plain, asked_for = run["lanes"]
        assert plain["state"] == "done" and "POST to shop.test" in asked_for["question"]["text"]
        user.fanlane("cancel", "last")
    assert not received
