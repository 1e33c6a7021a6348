"""The real agents and plain commands, for a user whose own agents go through a gateway. Only the model is scripted."""

import json

import pytest

from tests.support.user import tree, write_settings

pytestmark = pytest.mark.timeout(600)


def edit_with(user, api, *agents):
    """Returns where each agent's calls went."""
    user.commit({"f": "".join(f"old-{name}\n\n" for name in agents)})
    edits = " ".join(f"<<{name}: edit f old-{name} new-{name}>>" for name in agents)
    run = user.fanlane("run", f"Rename. {edits}", *(f"--agent={name}" for name in agents), "--json", status=None)
    ends = [(lane["agent"], lane["state"], lane["reason"], bool(lane["tokens"])) for lane in run["lanes"]]
    assert ends == [(name, "done", "", True) for name in agents]
    assert [hunk["new_text"] for hunk in user.hunks()] == [f"new-{name}\n" for name in agents]
    assert {request.key for request in api.requests} == {api.gateway_key}
    kept = b"".join(entry[1] for entry in tree(user.state).values() if isinstance(entry, tuple))
    assert api.gateway_key.encode() not in kept
    assert b"made-up-in-a-header" not in kept
    return {(request.agent, request.host, request.path.split("/")[1]) for request in api.requests}


def test_agents_follow_the_environment(user, api):
    user.env |= dict.fromkeys(api.keys, api.gateway_key) | {
        "ANTHROPIC_BASE_URL": "https://gateway.test/a",
        "OPENAI_BASE_URL": f"{api.local_url}/o/v1",
        "GOOGLE_GEMINI_BASE_URL": f"{api.local_url}/g/",
    }
    assert edit_with(user, api, "opencode", "codex", "gemini") == {
        ("opencode", "gateway.test", "a"),
        ("codex", "127.0.0.1", "o"),
        ("gemini", "127.0.0.1", "g"),
    }


def test_agents_follow_their_own_settings_and_the_vendors_keys_stay_unused(user, api):
    user.env["WORK_KEY"] = key = api.gateway_key
    claude = {"ANTHROPIC_BASE_URL": f"{api.local_tls_url}/a", "ANTHROPIC_AUTH_TOKEN": key}
    claude["ANTHROPIC_CUSTOM_HEADERS"] = "X-Team-Token: made-up-in-a-header"
    options = {"baseURL": "https://gateway.test/c/v1", "apiKey": "{env:WORK_KEY}"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"ours": {}}}
    codex = """
        model_provider = "work"
        [model_providers.work]
        name = "Work"
        base_url = "https://gateway.test/openai/v1"
        env_key = "WORK_KEY"
        query_params = { api-version = "preview" }
    """
    files = {".claude/settings.json": {"env": claude}, ".codex/config.toml": codex}
    files[".config/opencode/opencode.json"] = {"model": "work/ours", "provider": {"work": provider}}
    write_settings(user.home, files)
    assert edit_with(user, api, "claude", "opencode", "codex") == {
        ("claude", "localhost", "a"),
        ("opencode", "gateway.test", "c"),
        ("codex", "gateway.test", "openai"),
    }
    with_header = {(each.agent == "claude", each.headers.get("x-team-token")) for each in api.requests}
    assert with_header == {(True, "made-up-in-a-header"), (False, None)}


def test_agents_reach_openrouter_and_azure_by_their_usual_variables(user, api):
    for name in api.keys:
        del user.env[name]
    user.env |= dict.fromkeys(("OPENROUTER_API_KEY", "AZURE_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"), api.gateway_key)
    user.env |= {"CLAUDE_CODE_USE_FOUNDRY": "1", "ANTHROPIC_FOUNDRY_RESOURCE": "work", "AZURE_RESOURCE_NAME": "work"}
    assert edit_with(user, api, "claude", "opencode") == {
        ("claude", "work.services.ai.azure.com", "anthropic"),
        ("opencode", "openrouter.ai", "api"),
    }
    printed = user.fanlane("run", "<<write g made>>", "--agent", "opencode:azure/gpt-5.5")
    assert "Key and code go to: https://work.openai.azure.com/openai (opencode)." in printed
    assert user.hunk("made")["path"] == "g"
    assert (api.requests[-1].host, api.requests[-1].key) == ("work.openai.azure.com", api.gateway_key)


def test_a_command_reaches_only_the_gateways_models_and_goes_on_only_there(numbers, api):
    numbers.env |= {"ANTHROPIC_BASE_URL": api.local_url, "ANTHROPIC_API_KEY": api.gateway_key}
    body = json.dumps({"model": "claude-haiku-4-5", "messages": [{"role": "user", "content": "Hello"}]})
    urls = "$ANTHROPIC_BASE_URL/v1/messages $ANTHROPIC_BASE_URL/key/generate https://api.anthropic.com/v1/messages"
    call = f"curl -so /dev/null -w '%{{http_code}} ' -H \"x-api-key: $ANTHROPIC_API_KEY\" -d '{body}' $url"
    run = numbers.run(f"for url in {urls}; do {call}; done > codes; true", options=("--credential", "anthropic"))
    assert run["lanes"][0]["payers"] == [f"anthropic, from $ANTHROPIC_API_KEY, at {api.local_url}"]
    assert numbers.hunk("200")["new_text"] == "200 403 000 "
    numbers.fanlane("follow-up", "last", "A", "again")
    del numbers.env["ANTHROPIC_BASE_URL"]
    assert "now for other hosts" in numbers.fanlane("follow-up", "last", "A", "again", status=1)
    assert [(request.host, request.path) for request in api.requests] == [("127.0.0.1", "/v1/messages")] * 2
