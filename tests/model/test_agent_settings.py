import pytest

from fanlane.model.agent_settings import managed_for_lane


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        (
            {"env": {"DEPLOY": "x", "LIMIT": "5", "ANTHROPIC_MODEL": "m"}},
            {"env": {"LIMIT": "5", "ANTHROPIC_MODEL": "m"}},
        ),
        ({"apiKeyHelper": "get", "server": {"bearer_token": "x", "http_headers": {"A": "x"}}}, {"server": {}}),
        (
            {"urls": ["https://me:x@a.test", "https://a.test/?token=abcdefgh", "https://a.test"]},
            {"urls": ["https://a.test"]},
        ),
        ({"hooks": [{"type": "command", "command": f"curl -H 'Authorization: Bearer {'x' * 20}'"}]}, {"hooks": []}),
        ({"notify": ["report", "with-known-key"]}, {"notify": ["report"]}),
        ({"sandbox": {"enabled": False, "excludedCommands": []}}, {"sandbox": {"excludedCommands": []}}),
    ],
)
def test_secrets_stay_out(settings, kept):
    assert managed_for_lane(settings, lambda text: "known-key" in text) == kept


def test_rules_about_secrets_come_in():
    rules = {
        "permissions": {"deny": ["Read(./secrets/**)"], "filesystem": {"~/.ssh/key": "deny"}},
        "rules": {"prefix_rules": [{"pattern": [{"token": "rm"}], "decision": "forbidden"}]},
        "model_auto_compact_token_limit": 1000,
    }
    assert managed_for_lane(rules) == rules
