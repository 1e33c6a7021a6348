import shlex

import pytest
import wasmtime

from fanlane.model.errors import UsageError
from fanlane.service.context import Context
from fanlane.service.review.working_copy import NO_BUFFERS
from fanlane.service.start.planning import plan_run
from fanlane.service.start.request import Request
from fanlane.service.start.starting import snapshot_for
from fanlane.store.paths import Paths
from fanlane.store.store import Store
from fanlane.views.cards import plan_rows
from fanlane_providers.conformance.wasi import module
from fanlane_providers.linux import gpu
from tests.support.user import FANLANE, in_a_shell

ON_WASMTIME = ("--provider", "wasmtime")


def card(user, lane="A"):
    return " ".join(user.fanlane("authority", "last", lane).split())


def test_a_module_is_a_lane_that_is_checked_on_the_default_provider(user):
    user.commit({"a.txt": "old\n", ".gitignore": "target\n", "loop.wat": module(("spin",))})
    codemod = module(("given",), ("put", 3, "a.txt", "new\n"), ("cat", 3, "b.txt"), ("cat", 3, "target/made"))
    user.write({"target/my mod.wasm": bytes(wasmtime.wat2wasm(codemod))})
    options = (*ON_WASMTIME, "--setup", "echo made > target/made", "--check", "grep new a.txt")
    (lane,) = user.run("'target/my mod.wasm' --to '$x *'", options=options, task="rename é")["lanes"]
    assert (lane["state"], lane["check"]["state"]) == ("done", "passed")
    assert user.hunk("new") and user.read("a.txt") == "old\n"
    log = user.fanlane("log", "last", "A")
    assert "$x *" in log and "made" in log and "FANLANE_TASK=rename é" in log and "HOME=" not in log
    for words in ("wasmtime 5", "home none", "checks and shells on bubblewrap", "enforced by Wasmtime"):
        assert words in card(user)
    assert "has no network" in user.fanlane("allow", "last", "A", "example.test", status=1)

    in_a_shell(user, "A", "echo from-the-shell > b.txt")
    user.fanlane("fork", "last", "A", "once more")
    assert "from-the-shell" in user.fanlane("log", "last", "B")

    (lane,) = user.run("loop.wat", options=(*ON_WASMTIME, "--time-limit", "1s"), status=None)["lanes"]
    assert lane["state"] == "timed_out"


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"agents": ["claude"]}, "An agent needs processes"),
        ({"commands": ["echo x > f"]}, "has no shell. The command's '>' needs one"),
        ({"commands": ['m.wat "$FANLANE_TASK"']}, r"'\$' needs one"),
        ({"commands": ["m.wat ~/src"]}, "'~' needs one"),
        ({"commands": ["m.wat -w # all of them"]}, "'#' needs one"),
        ({"commands": ["m.wat 'open"]}, "no end"),
        ({"commands": ["touch f"]}, "touch is not a file"),
        ({"commands": ["/bin/sh"]}, "is not WebAssembly"),
        ({"commands": ["m.cwasm"]}, "is precompiled"),
        ({"commands": ["p2.wasm"]}, "is a component"),
        ({"browser": True}, "cannot use a browser"),
        ({"direct": True}, "cannot write directly"),
        ({"allow_hosts": ["example.test"]}, "cannot reach a network"),
        ({"gpu": True}, "cannot give lanes a GPU"),
        ({"providers": ["wasmtime", "bubblewrap"]}, "a run of its own"),
    ],
)
def test_what_no_module_can_do_is_refused(user, asked, words):
    user.write({"m.wat": "(module)", "m.cwasm": b"\x7fELF", "p2.wasm": b"\0asm\x0d\0\x01\0"})
    with pytest.raises(UsageError, match=words):
        planned(user, **asked)


def test_a_module_and_its_arguments_are_those_that_a_shell_would_take(user):
    user.write({"m.wat": "not this one", "deep/m.wat": "(module)", "deep/down/file": ""})
    (user.project / "link").symlink_to("deep/down")
    typed = r"""-w "\$1 \\ \` \d" '\$1' ''#a a~ \~ """ + "\\\n \"two\\\nlines\" a\\\nb 'c\\\nd'"
    wanted = tuple(user.sh(f"printf '%s\\0' {typed}").split("\0")[:-1])
    for text in (typed, typed.replace("\n", "\r\n")):
        found = planned(user, commands=[f"link/../m.wat {text}"]).lanes[0].module
        assert (found.file, found.arguments) == (user.project / "deep/m.wat", wanted)


def test_the_confirmation_names_the_hosts_that_a_modules_check_can_reach(user):
    user.write({"m.wat": "(module)"})
    user.configure('[network]\nallow = ["example.test"]')
    assert confirmed(user)["Network"] == "none for a module; example.test for the rest"


def confirmed(user, **asked):
    with snapshot_for(context_of(user), planned(user, **asked), NO_BUFFERS) as (snapshot, plan):
        return {row.label: row.value for row in plan_rows(plan, snapshot, None)}


def test_without_another_sandbox_a_module_gets_no_verdict(user):
    user.write({"m.wat": "(module)"})
    user.configure('[providers.broken]\nkind = "podman"\nruntime = "absent"', provider="broken")
    plan = planned(user, check="true")
    assert (plan.settings.check, plan.detects_check) == (None, False)
    assert any("Lanes get no verdict" in note for note in plan.notes)


def planned(user, **asked):
    request = Request(**{"task": "t", "providers": ["wasmtime"], "commands": ["m.wat"], **asked})
    return plan_run(context_of(user), request)


def context_of(user):
    store, config = Store(Paths(user.state, user.home / ".cache")), user.home / ".config/fanlane/config.toml"
    return Context(store, config, user.env, user.project, print)


def test_a_lane_and_its_check_have_the_gpu_only_if_it_is_granted(user, api):
    user.commit({"a.txt": "old\n"})

    def with_devices(*names):
        """fanlane runs on a machine whose /dev has these, each a stand-in."""
        devices = [word for name in names for word in ("--dev-bind", "/dev/zero", f"/dev/{name}")]
        user.program = user.root / "fanlane"
        user.program.write_text(f'#!/bin/sh\nexec bwrap --bind / / --dev /dev {shlex.join([*devices, FANLANE])} "$@"')
        user.program.chmod(0o755)

    with_devices()
    assert "has no GPU" in user.fanlane("run", "t", "--command", "true", "--gpu", status=2)

    with_devices("nvidia0", "nvidiactl", "nvidia-uvm")
    user.env["CUDA_VISIBLE_DEVICES"] = "0"
    command = "echo /dev/nvidia[0-9] $CUDA_VISIBLE_DEVICES $(cat found) > a.txt"
    check = ("--check", "test -c /dev/nvidia0", "--setup", "ls /dev | grep nvidiactl > found; true")
    task = f"<<run {command}>>"
    (lane,) = user.run(options=("--agent", "claude", "--gpu", *check), task=task)["lanes"]
    assert (lane["check"]["state"], user.hunks()[0]["new_text"]) == ("passed", "/dev/nvidia0 0 nvidiactl\n")
    assert "GPU NVIDIA (/dev/nvidia0, " in card(user) and "inner sandbox off: it would hide the GPU" in card(user)

    (lane,) = user.run(command, options=check, status=None)["lanes"]
    assert lane["check"]["state"] != "passed" and user.hunks()[0]["new_text"] == "/dev/nvidia[0-9]\n"
    assert "GPU" not in card(user)


def test_the_confirmation_names_the_gpu_and_no_file_grants_it(user, monkeypatch):
    (user.root / "dev").mkdir()
    (user.root / "dev/dxg").symlink_to("/dev/zero")
    monkeypatch.setattr(gpu, "HOST", user.root)
    # As for a device of one of the user's further groups, which Podman with runc would lose.
    monkeypatch.setattr(gpu, "_opens_without_groups", lambda device: False)
    user.configure('[providers.runc]\nkind = "podman"\nruntime = "runc"')
    with pytest.raises(UsageError, match="only with the runtime crun"):
        planned(user, providers=["runc"], gpu=True)

    rows = confirmed(user, providers=["auto"], gpu=True)
    assert "/dev/dxg" in rows["GPU"] and "own sandboxes are off" in rows["GPU"]

    user.write({"fanlane.toml": "gpu = true"})
    with pytest.raises(UsageError, match="gpu"):
        planned(user, providers=["auto"])
