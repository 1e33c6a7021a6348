"""A lane's authority card, from what its sandbox reports and not from what was asked."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from fanlane.ecosystems.places import shortened
from fanlane.model.lane import Fact
from fanlane.model.run import DIRECT_LABEL, Run
from fanlane.model.text import byte_size, duration, shown_path
from fanlane.runner.providers import provider_folder
from fanlane.store.paths import Paths
from fanlane.workspace.lane.prepare import Workspace
from fanlane.workspace.outside.mounts import kind_of
from fanlane_providers.api import Authority, Bind, Overlay, Probe
from fanlane_providers.conformance.results import remembered

_KERNELS = {"shared": "shared with the host", "user-space": "a user-space kernel", "hardware VM": "hardware VM"}
_OUTSIDE = {
    "environment": ("environments", ": writes stay in the lane"),
    "packages": ("package caches", ": writes stay in the lane"),
    "build": ("build caches", ": fanlane's own for this project, not yours"),
    "siblings": ("siblings", ": read-only copies, without ignored files and secrets"),
    "instructions": ("instructions", ": read-only"),
    "versions": ("version choices", ": only the versions"),
    "read-only": ("read-only", ""),
}


def card(run: Run, workspace: Workspace, authority: Authority, inner: str, proof: str, home: Path) -> tuple[Fact, ...]:
    return (
        *(Fact("Files", *row) for row in _files(run, workspace, authority, home)),
        Fact("Network", "boundary", authority.network),
        *(Fact("Isolation", *row) for row in _isolation(run, authority, inner, proof)),
    )


def conformance(home: Paths, run: Run, provider: str, probe: Probe) -> str:
    """What the conformance checks found on this machine, with this version of the backend."""
    results = remembered(provider_folder(home, run.facts.settings.backends, provider), probe)
    if results is None:
        return "not verified here. `fanlane doctor` can verify it"
    failed = [result.name for result in results if result.outcome == "failed"]
    passed = sum(result.outcome == "passed" for result in results)
    return f"FAILED {', '.join(failed)}" if failed else f"passed {passed} checks with {probe.version}"


def _files(run: Run, workspace: Workspace, authority: Authority, home: Path) -> Iterator[tuple[str, str]]:
    snapshot, root, mounts = run.facts.snapshot, run.root, authority.mounts
    binds = [mount for mount in mounts if isinstance(mount, Bind)]
    if any(bind.writable and root.is_relative_to(bind.source) for bind in binds):
        yield "original", f"{DIRECT_LABEL}; its .git and what it ignores cannot be written"
    else:
        shown = any(root.is_relative_to(bind.source) for bind in binds)
        yield "original", "protected: read-only" if shown else "protected: not visible"
        made = f"made in {workspace.seconds * 1000:,.0f} ms, {byte_size(workspace.allocated)} allocated"
        yield "workspace", f"its own {workspace.method} of the snapshot, {made}"
    has_home = any(mount.target == home for mount in mounts)
    yield "home", "its own; yours is not visible" if has_home else "none"
    overlays = [mount.target for mount in mounts if isinstance(mount, Overlay) and mount.target.name != ".git"]
    inside = (path.relative_to(root) for path in overlays if root in path.parents)
    if caches := _listed(inside) or _listed(snapshot.dependencies if workspace.method != "direct" else ()):
        yield "caches", f"{caches}: writes stay in the lane"
    history = [bind for bind in binds if bind in workspace.mounts and not bind.writable]
    yield "git history", "readable, not writable" if history else "none of yours"
    yield "ignored files", _listed(snapshot.included) + ", by your choice" if snapshot.included else "left out"
    if snapshot.generated:
        yield "generated files", f"{_listed(snapshot.generated)}: ignored, and scanned for secrets"
    outside = [mount for mount in mounts if mount not in workspace.mounts and mount.target != home]
    for kind, (label, how) in _OUTSIDE.items():
        if paths := [shortened(mount.target, home) for mount in outside if kind_of(mount) == kind]:
            yield label, _listed(dict.fromkeys(paths)) + how
    if run.facts.settings.variables and has_home and not authority.root.startswith("the image"):
        yield "variables", ", ".join(run.facts.settings.variables)


def _isolation(run: Run, authority: Authority, inner: str, proof: str) -> Iterator[tuple[str, str]]:
    yield "sandbox", authority.backend
    yield "conformance", proof
    yield "kernel", _KERNELS[authority.kernel]
    yield "root", authority.root
    yield "user", authority.user
    yield "hardening", ", ".join(authority.hardening) or "none"
    yield "inner sandbox", inner
    if authority.gpu:
        yield "GPU", authority.gpu
    yield from ((f"{name} limit", value) for name, value in authority.limits.items())
    yield "disk limit", f"{byte_size(run.facts.settings.disk)} of this machine's, polled, so not exact"
    yield "time limit", f"{duration(run.facts.settings.time_limit)} a turn"


def _listed(paths: Iterable[object]) -> str:
    return ", ".join(shown_path(str(path)) for path in paths)
