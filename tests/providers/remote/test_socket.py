"""A Podman socket that the user names."""

import pytest

from fanlane_providers import registry
from fanlane_providers.api import ProviderError
from tests.providers.remote.jobs import CALL, configure, states


async def test_a_socket_that_cannot_be_used_says_why(tmp_path):
    assert "no socket is named" in (await registry.probe_afresh("podman-socket", tmp_path)).reason
    probe = await registry.probe_afresh("podman-socket", tmp_path, {"socket": f" unix://{tmp_path}/none "})
    assert not probe.usable and f"no Podman answers at {tmp_path}/none." in probe.reason
    with pytest.raises(ProviderError, match="For ssh, use podman-ssh"):
        registry.load("podman-socket", tmp_path, {"socket": "ssh://me@far.test/run/podman.sock"})


@pytest.mark.slow
async def test_an_editor_asks_for_the_registries_and_the_lane_calls_its_model(user, api, service, open_editor):
    user.commit({"f": "f\n", "package.json": '{"dependencies": {"library": "1"}}'})
    configure(user, {}, "podman-socket", service.options, api.config)
    user.env["npm_config_registry"] = "https://registry.test"
    editor, start = await open_editor(), {"task": "a task", "commands": ["true"]}
    plan = await editor.do("plan", **start)
    assert [action["id"] for action in plan["actions"]] == ["trust"] and "package registries" in str(plan["notes"])
    await editor.do("trust", yes=True)
    plan = await editor.do("plan", **start)
    assert plan["actions"] == [] and "registry.test" in str(plan["rows"])

    run = user.run(f"{CALL} && echo called > f", options=("--credential", "anthropic", "--setup", "true"))
    assert states(run) == [("done", "")] and len(api.requests) == 1
    assert service.containers() == []
