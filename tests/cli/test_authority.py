"""What lanes may reach, who pays, and who can change that."""

import json

import pytest

from tests.support.user import tree

BODY = json.dumps({"model": "claude-haiku-4-5", "max_tokens": 10, "messages": [{"role": "user", "content": "hello"}]})
CALL = (
    """curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' """
    f"-d '{BODY}' https://api.anthropic.com/v1/messages"
)
FETCH = "curl -sS -o /dev/null -w '%{http_connect}' https://api.openai.com/v1/models"


def stored(user):
    """Every byte that fanlane has stored, but for the compressed contents that `hunks` shows."""
    return b"".join(entry[1] for entry in tree(user.state).values() if isinstance(entry, tuple))


@pytest.fixture
def api(api, numbers):
    return api


def test_only_the_chosen_key_pays_and_no_key_is_ever_stored(user, api):
    key = user.env.pop("ANTHROPIC_API_KEY")
    user.env["ANTHROPIC_API_KEY"] = "sk-ant-the-shells-key"
    user.write({".env": "ANTHROPIC_API_KEY=sk-ant-the-files-key\n"})
    user.configure(
        f"[agents.mine]\ncommand = '''env > seen; {CALL}'''\ncredentials = ['anthropic']\n"
        f"[credentials.work]\nenv = 'WORK_KEY'\nhosts = ['api.anthropic.com']\ncommand = 'echo {key}'\n{api.config}"
    )
    (lane,) = user.fanlane("run", "a task", "--agent", "mine", "--credential", "work", "--json")["lanes"]
    assert [request.key for request in api.requests] == [key]
    assert (lane["payers"], lane["tokens"]) == (["work, from its command"], 1050)
    assert "fanlane-placeholder" in user.hunk("ANTHROPIC_API_KEY")["new_text"]
    user.fanlane("follow-up", "last", "A", "again")
    assert [request.key for request in api.requests] == [key, key]
    assert key.encode() not in stored(user) and key not in user.fanlane("diff", "last", "A")


def test_a_check_has_no_key(user, api):
    options = ("--credential", "anthropic", "--check", f'test -z "$ANTHROPIC_API_KEY" && ! {CALL}')
    (lane,) = user.run(f"{CALL} > f", options=options)["lanes"]
    assert (lane["check"]["state"], len(api.requests)) == ("passed", 1)


def test_a_denied_host_is_logged_and_can_be_allowed_for_one_lane_while_it_runs(user, api):
    patient = f"until [ $({FETCH}) = 200 ]; do sleep 0.2; done; echo through > f"
    user.run(patient, patient, options=("--detach",))
    user.wait_for(lambda lanes: all(lane["denied_hosts"] == ["api.openai.com"] for lane in lanes))
    assert "fanlane allow 1 A api.openai.com" in user.fanlane("status", "last")
    user.fanlane("allow", "last", "A", "api.openai.com")
    assert user.wait_for(lambda lanes: lanes[0]["state"] == "done")["lanes"][1]["state"] == "running"
    log = user.fanlane("log", "last", "A", "--network", "--json")["requests"]
    assert (log[0]["outcome"], log[-1]["outcome"]) == ("denied", "allowed")


def test_a_projects_file_widens_nothing_until_trusted_and_a_change_asks_again(user, api):
    user.write({"fanlane.toml": 'direct = true\ntime_limit = "1m"\n[network]\nallow = ["api.openai.com"]\n'})

    def reaches():
        run = user.run(f"{FETCH} > f; true")
        assert "direct mode" in run["notes"][-1] and not run["direct"]
        assert ("network.allow" in run["notes"][0]) == (user.hunks()[0]["new_text"] == "403")
        return user.hunks()[0]["new_text"] == "200"

    assert not reaches()
    assert "1m" in user.fanlane("authority", "last", "A")
    assert 'network.allow = ["api.openai.com"]' in user.fanlane("trust", "--yes")
    assert reaches()
    user.sh("echo '# changed' >> fanlane.toml")
    assert not reaches()


def test_looping_lanes_each_stop_within_one_request_of_the_budget(user, api):
    user.configure(f'[prices."claude-haiku-4-5"]\ninput = 1000\noutput = 0\n{api.config}')
    options = ("-n", 3, "--credential", "anthropic", "--budget", 2.5)
    run = user.run(f"echo work > f; while :; do {CALL}; done", options=options, status=1)
    assert [(lane["cost"], "budget" in lane["reason"]) for lane in run["lanes"]] == [(3.0, True)] * 3
    assert len(api.requests) == 9
    assert user.hunk("work")["lanes"] == ["A", "B", "C"]
    assert user.fanlane("stats", "--json")["agents"][0]["cost"] == 9.0


def test_a_rate_limit_is_no_success_whatever_the_exit_status(user, api):
    limited = CALL.replace('"hello"}]', '"<<fail 429>>"}], "tools": [{"name": "Bash"}]')
    (lane,) = user.run(f"echo half > f; {limited}; exit 0", options=("--credential", "anthropic"), status=1)["lanes"]
    assert lane["state"] == "failed" and "rate limit" in lane["reason"].lower()
    assert user.hunk("half")


def test_a_secret_is_held_back_until_the_user_allows_it(user, api):
    user.run("echo '-----BEGIN RSA PRIVATE' 'KEY-----' > id; echo fine > f")
    assert "--allow-secrets" in user.fanlane("accept", "last", "A", status=1)
    assert sorted(tree(user.project)) == ["f"]
    assert "secret" in user.fanlane("export", "last", "A")
    user.fanlane("accept", "last", "A", "--allow-secrets")
    assert "BEGIN" in user.read("id")
