"""The broker and the meter against a server that we did not write: llama.cpp's, with a small real model."""

import json
import re
import secrets
import socket
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.support.user import eventually, tree

pytestmark = pytest.mark.slow

MESSAGES = [{"role": "user", "content": "What is the capital of France?"}]
DIALECTS = {
    "messages": {"messages": MESSAGES, "max_tokens": 24},
    "responses": {"input": MESSAGES, "max_output_tokens": 24},
    "chat/completions": {"messages": MESSAGES, "max_tokens": 24},
    "completions": {"prompt": "The capital of France is", "max_tokens": 24},
}
# In dollars a token: 1, 100 and 0.01.
PRICES = "[prices.small]\ninput = 1e6\noutput = 1e8\ncached = 1e4\n"


class Llama:
    def __init__(self, port):
        self.url, self.key = f"http://127.0.0.1:{port}", f"made-up-{secrets.token_hex(16)}"
        self.client = httpx.Client(base_url=self.url, headers={"authorization": f"Bearer {self.key}"})

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self.client.get("/health").is_success

    def work(self):
        """How many tokens it has read, but for cached ones, and how many it has written."""
        metrics = dict(re.findall(r"^llamacpp:(\w+) (\S+)", self.client.get("/metrics").text, re.M))
        return int(metrics["prompt_tokens_total"]), int(metrics["tokens_predicted_total"])

    def length_of(self, fields):
        prompt = (
            fields.get("prompt") or self.client.post("/apply-template", json={"messages": MESSAGES}).json()["prompt"]
        )
        return len(self.client.post("/tokenize", json={"content": prompt}).json()["tokens"])


@pytest.fixture(scope="module")
def llama(tools):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Llama(port)
    options = ["--model", tools / "small-model/model.gguf", "--alias", "small", "--api-key", server.key, "--metrics"]
    options += ["--port", str(port), "--threads", "1", "--parallel", "1", "--ctx-size", "512"]
    with subprocess.Popen([tools / "llama/bin/llama-server", *options]) as process, server.client:
        try:
            eventually(server.is_ready, "llama.cpp's server")
            yield server
        finally:
            process.kill()


@pytest.fixture
def local_user(user, llama):
    user.commit({"f": "one\n"})
    user.configure(PRICES)
    user.env |= {"ANTHROPIC_BASE_URL": llama.url, "ANTHROPIC_API_KEY": llama.key}
    user.env |= {"OPENAI_BASE_URL": f"{llama.url}/v1", "OPENAI_API_KEY": llama.key}
    return user


def call(dialect, **more):
    """A lane's command, and the options of its run."""
    body = json.dumps({"model": "small", "temperature": 0} | DIALECTS[dialect] | more)
    if dialect == "messages":
        credential, target = "anthropic", '-H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages'
    else:
        credential, target = "openai", f'-H "authorization: Bearer $OPENAI_API_KEY" $OPENAI_BASE_URL/{dialect}'
    return f"curl -sS --fail-with-body --json '{body}' {target}", ("--credential", credential)


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_meter_counts_what_the_server_counts(local_user, llama, dialect, stream):
    command, options = call(dialect, stream=stream)
    before = llama.work()
    (lane,) = local_user.run(f"{command} > reply && env > environment", options=options)["lanes"]
    read, written = (now - then for now, then in zip(llama.work(), before, strict=True))
    cached = llama.length_of(DIALECTS[dialect]) - read

    assert local_user.hunk("Paris")["new_text"].startswith(("data:", "event:")) == stream
    assert lane["tokens"] == read + cached + written
    assert lane["cost"] == pytest.approx(read + 100 * written + 0.01 * cached, abs=1e-4)
    assert "~" not in local_user.fanlane("status", "last")

    # The server takes only the real key, which the lane never had.
    placeholder = re.search(r"API_KEY=(.+)", local_user.hunk("API_KEY=")["new_text"])[1]
    direct = llama.client.post(f"/v1/{dialect}", json={}, headers={"authorization": f"Bearer {placeholder}"})
    assert direct.status_code == 401
    assert not any(llama.key.encode() in each[1] for each in tree(local_user.state).values() if isinstance(each, tuple))


def test_a_budget_stops_a_lane_at_the_call_that_spends_it(local_user, llama):
    command, options = call("chat/completions", stream=True, max_tokens=4)
    before = llama.work()[1]
    run = local_user.run(f"while true; do {command}; done", options=(*options, "--budget", 1000), status=1)
    assert "budget of $1000.00 is spent" in run["lanes"][0]["reason"]
    # A call costs a little over $400.
    assert llama.work()[1] - before == 3 * 4
