"""What both VM providers must do. Each start takes an emulated machine a while, so there are few."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from fanlane_providers import conformance, registry
from fanlane_providers.conformance.trial import Subject, Trial
from tests.support.conformance import conform
from tests.support.model_api import ModelApi
from tests.support.user import FANLANE, User

_BODY = json.dumps({"model": "claude-haiku-4-5", "max_tokens": 10, "messages": [{"role": "user", "content": "hello"}]})
_CALL = (
    """curl -fsS -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' """
    f"-d '{_BODY}' https://api.anthropic.com/v1/messages"
)
_CROWDS = ("five-at-once", "twenty-at-once")
PARTS = {check.group: [] for check in conformance.CHECKS} | {name: [] for name in _CROWDS}
"""The suite, in parts that can be run one by one."""
for check in conformance.CHECKS:
    PARTS[check.name if check.name in _CROWDS else check.group].append(check.name)


def main_job(kind, options, folder):
    user = User(folder)
    user.commit({"f": "old\n", "script": "true\n"})
    (folder / "api").mkdir()
    with ModelApi(folder / "api") as api:
        table = "".join(f"{name} = {json.dumps(value)}\n" for name, value in {"kind": kind, **options}.items())
        user.configure(f'memory = "256M"\nparallel = 2\n{api.config}\n[providers.vm]\n{table}', provider="vm")
        user.env |= api.keys
        first = f'{_CALL} >/dev/null && echo "$ANTHROPIC_API_KEY" > key && id -u > f'
        second = "chmod +x script && ln -s f link && uname -r > kernel"
        lanes = ("--command", first, "--command", second, "--credential", "anthropic")
        # Without the fixture's time limit, which is for quicker sandboxes.
        done = subprocess.run([FANLANE, "run", "a task", *lanes], cwd=user.project, env=user.env, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        assert [request.key for request in api.requests] == [api.keys["ANTHROPIC_API_KEY"]]
    card = user.fanlane("authority", "last", "A")
    assert "emulated" in card and "hardware VM" not in card
    for lane in "AB":
        user.fanlane("accept", "last", lane)
    assert int(user.read("f")) != 0
    assert "fanlane-placeholder" in user.read("key")
    assert user.read("kernel").strip() not in ("", os.uname().release)
    assert os.readlink(user.project / "link") == "f" and os.access(user.project / "script", os.X_OK)


async def machine_job(provider, folder):
    """The guest has more room than Microsandbox's default, and the instructions that agents built with Bun use."""
    async with Trial(Subject(provider, await provider.probe(), None, folder), "machine") as trial:
        sandbox = await trial.start(trial.workspace("project"))
        # A hole counts against the quota, and takes no time to write.
        await trial.sh(sandbox, "for file in big /tmp/big; do truncate -s 5G $file; echo end >> $file; rm $file; done")
        if provider.name == "quicksand":
            assert {"sse4_2", "avx2"} <= set((await trial.sh(sandbox, "grep ^flags /proc/cpuinfo")).split())


def run(kind, options, job, folder, setting):
    """`job` is "main", "machine", or a part of the suite."""
    if job == "main":
        return main_job(kind, options, folder)
    if job == "machine":
        return asyncio.run(machine_job(registry.load(kind, folder, options), folder))
    outcomes = asyncio.run(conform(registry.load(kind, folder, options), folder, only=PARTS[job], setting=setting))
    lacking = {name for name, outcome in outcomes.items() if outcome != "passed"}
    assert lacking <= ({"snapshot", "fork"} if kind == "quicksand" else set())
    return None


if __name__ == "__main__":
    run("microsandbox", {}, sys.argv[1], Path(tempfile.mkdtemp()), "in a VM on an emulated processor, with no root")
