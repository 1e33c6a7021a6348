"""Pasted keys, trying them, and the hosts that a stored one is bound to."""

import base64
from contextlib import ExitStack
from dataclasses import replace

import httpx
import pytest

from fanlane.broker.credentials import BUILT_IN, is_available, read_key
from fanlane.broker.key_trial import try_key
from fanlane.broker.pasted_keys import check_vendor, pasted_key
from fanlane.broker.stored_keys import store
from fanlane.model.errors import UsageError
from fanlane.model.network import Gateway, Upstream
from tests.support.model_api import ModelApi
from tests.support.newcomer import Files, serving

KEY = "sk-made_up-Key=="
ANTHROPIC = BUILT_IN["anthropic"]
CHATGPT = "eyJ0.{}.c2ln".format(base64.urlsafe_b64encode(b'{"https://api.openai.com/auth": 1}').decode().rstrip("="))


def at(scheme, name, port, path=""):
    gateway = Gateway(scheme, name, port, path)
    return replace(ANTHROPIC, hosts=(gateway.host,), gateway=gateway)


@pytest.mark.parametrize(
    "pasted",
    [
        "{}",
        "\ufeff {}\u00a0\r\n",
        "\u201c{}\u201d",
        "`{}`\u200b",
        "\x1b[200~{}\x1b[201~",
        "export OPENAI_API_KEY='{}';",
        '$env:OPENAI_API_KEY = "{}"',
        '"apiKey": "{}",',
        "Authorization: Bearer {}",
        "API key: {}",
    ],
)
def test_the_key_is_found_in_what_was_pasted(pasted):
    assert pasted_key(pasted.format(KEY)) == KEY


@pytest.mark.parametrize(
    ("pasted", "cause"),
    [
        ('""', "No key"),
        ("sk-made\nup", "line break"),
        ("sk-made...up", "shortened"),
        ("sk\u2013made-up", "long dash"),
        ("$MADE_UP", "variable's name"),
        ("sk-ant-oat01-made-up", "subscription"),
        ("ya29.made-up", "subscription"),
        ('{"tokens": {"access_token": "made-up"}}', "subscription"),
        (CHATGPT, "subscription"),
    ],
)
def test_what_is_no_api_key_is_refused_with_the_cause(pasted, cause):
    with pytest.raises(UsageError, match=cause):
        pasted_key(pasted)


@pytest.mark.parametrize(
    ("prefix", "owner"), [("sk-or-", "OpenRouter"), ("sk-ant-admin", "anthropic"), ("xai-", "xAI")]
)
def test_one_vendors_key_is_not_sent_to_another(prefix, owner):
    with pytest.raises(UsageError, match=f"key for {owner}"):
        check_vendor(f"{prefix}made-up", BUILT_IN["openai"])
    check_vendor(f"{prefix}made-up", at("https", "gateway.test", 443))


@pytest.mark.parametrize(("vendor", "path"), [("openai", "/api/v1"), ("anthropic", "/api")])
def test_openrouter_is_asked_about_the_key_as_it_lists_its_models_to_anyone(monkeypatch, vendor, path):
    def answer(_, request):
        is_known = request.headers.get("authorization") == f"Bearer {KEY}"
        return httpx.Response(200 if is_known or request.url.path != "/api/v1/key" else 401)

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    credential = at("https", "openrouter.ai", 443, path)
    trials = [try_key(credential, vendor, credential.env, key, Upstream(), {}) for key in (KEY, "wrong")]
    assert [each.outcome for each in trials] == ["accepted", "refused"]


def test_a_stored_key_serves_only_the_address_that_it_was_entered_for(tmp_path):
    environ, entered = {"HOME": str(tmp_path)}, at("https", "gateway.test", 443)
    store(entered, KEY, environ, in_file=True)
    assert read_key(entered, environ) == KEY
    assert read_key(entered, environ | {"ANTHROPIC_API_KEY": "set"}) == "set"
    wider = replace(entered, hosts=("gateway.test", "other.test"))
    others = (at("http", "gateway.test", 80), at("https", "gateway.test", 8443), replace(entered, name="openai"))
    for credential in (ANTHROPIC, wider, *others):
        assert not is_available(credential, environ)


def test_each_vendor_is_asked_in_its_own_way_over_verified_tls(tmp_path):
    with ModelApi(tmp_path) as api:
        for name in ("anthropic", "openai", "google"):
            credential, upstream = BUILT_IN[name], Upstream(api.routes, api.ca)
            keys = (api.keys[credential.env], KEY)
            trials = [try_key(credential, name, credential.env, key, upstream, {}) for key in keys]
            assert [each.outcome for each in trials] == ["accepted", "refused"]
        trial = try_key(ANTHROPIC, "anthropic", ANTHROPIC.env, KEY, Upstream(api.routes), {})
        assert (trial.outcome, "ca_file" in trial.reason, len(api.requests)) == ("unreachable", True, 6)


@pytest.fixture
def answering():
    """Starts a server that gives every request one status. Returns its port, and the requests that it gets."""

    def start(status):
        class Answer(Files):
            def do_GET(self):
                asked.append((self.path, self.headers))
                self.send_response(status)
                self.send_header("location", "/elsewhere")
                self.end_headers()

        asked = []
        return int(stack.enter_context(serving(Answer)).rpartition(":")[2]), asked

    with ExitStack() as stack:
        yield start


@pytest.mark.parametrize(
    ("status", "outcome"), [(200, "untried"), (404, "untried"), (307, "unreachable"), (503, "unreachable")]
)
def test_an_answer_that_says_nothing_of_the_key_is_no_verdict(answering, status, outcome):
    port, asked = answering(status)
    assert try_key(at("http", "127.0.0.1", port, "/v1"), "openai", "", KEY, Upstream(), {}).outcome == outcome
    assert {path for path, _ in asked} == {"/v1/models"}


def test_the_users_proxy_is_taken_with_its_login(answering):
    port, asked = answering(401)
    upstream, environ = Upstream(proxy=f"http://127.0.0.1:{port}"), {"HTTPS_PROXY": f"me:word@127.0.0.1:{port}"}
    assert try_key(at("http", "gateway.test", 80), "anthropic", "", KEY, upstream, environ).outcome == "refused"
    ((path, headers),) = asked
    assert (path, headers["proxy-authorization"]) == ("http://gateway.test/v1/models", "Basic bWU6d29yZA==")
