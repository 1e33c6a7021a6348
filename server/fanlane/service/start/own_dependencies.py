"""Plans the install for lanes that cannot use this machine's dependencies, and holds it to the user's consent."""

from dataclasses import replace
from typing import TYPE_CHECKING

from fanlane.broker.registries import Grants, go_proxies, read_registries
from fanlane.ecosystems.table import GO, PYTHON
from fanlane.model.errors import FanlaneError, UsageError, again, instead
from fanlane.model.images import Install
from fanlane.model.network import NetworkPolicy
from fanlane.model.run import Settings
from fanlane.model.snapshot import Snapshot
from fanlane.service.context import Context

if TYPE_CHECKING:
    from fanlane.service.start.planning import RunPlan

_WHY = "Lanes run in a Linux image, and need the package registries to install the project's dependencies there."


class NeedsRegistries(FanlaneError):
    """Nothing has been done. A front end that can ask offers `trust`, and plans again."""


def with_install(context: Context, plan: "RunPlan", snapshot: Snapshot) -> "RunPlan":
    from fanlane.ecosystems.checks.fresh_install import install_steps
    from fanlane.workspace.snapshot.as_folder import as_folder

    settings, consent, root = plan.settings, plan.configuration.consent, as_folder(snapshot, {})
    # The user's own command takes the place of ours.
    steps = [] if settings.setup else install_steps(root)
    install = Install(bool(steps), environments=tuple(each.folder for each in steps if each.ecosystem is PYTHON))
    notes = list(consent.image_notes)
    if settings.preset == "none":
        notes += ["With no network, lanes have only the dependencies that an earlier run installed."] * bool(steps)
    elif (steps or settings.setup) and (consent.has_registries or settings.preset == "registries"):
        granted = _registries(context, uses_go=any(each.ecosystem is GO for each in steps))
        install, settings = replace(install, registries=_policy(settings, granted)), _knowing(settings, granted)
    elif consent.waits_for_registries:
        notes.append(f"{_WHY} To grant that: fanlane trust")
    return replace(plan, settings=replace(settings, install=install), notes=(*plan.notes, *notes))


def require_registries(plan: "RunPlan") -> None:
    """Lanes without their dependencies would spend money on work that cannot be tested."""
    install, is_open = plan.settings.install, plan.settings.preset != "none"
    is_lacking = install and install.is_needed and not install.registries
    if is_lacking and is_open and plan.configuration.consent.waits_for_registries:
        raise NeedsRegistries(
            _WHY, instead("Grant that", "trust"), again("Open them to this run's lanes", network="registries")
        )


def _registries(context: Context, *, uses_go: bool) -> Grants:
    go = go_proxies(context.environ) if uses_go else Grants()
    try:
        usual = read_registries(context.environ)
    except UsageError:
        if not go.hosts:
            raise
        usual = Grants()
    hosts, ports = (*usual.hosts, *go.hosts), (*usual.ports, *go.ports)
    return Grants(hosts, ports, {**usual.routes, **go.routes}, {**usual.env, **go.env}, usual.home_files)


def _policy(settings: Settings, granted: Grants) -> NetworkPolicy:
    hosts, ports = (*settings.keyless.hosts, *granted.hosts), (*settings.keyless.ports, *granted.ports)
    return NetworkPolicy(tuple(dict.fromkeys(hosts)), (), tuple(dict.fromkeys(ports)))


def _knowing(settings: Settings, granted: Grants) -> Settings:
    """Tells sandboxes and the broker where the registries are. That lets none of them reach one."""
    env = {**granted.env, **settings.env}
    if registry := env.get("npm_config_registry"):
        env |= dict.fromkeys(("COREPACK_NPM_REGISTRY", "YARN_NPM_REGISTRY_SERVER"), registry.rstrip("/"))
    upstream = replace(settings.upstream, routes={**granted.routes, **settings.upstream.routes})
    return replace(settings, env=env, home_files={**granted.home_files, **settings.home_files}, upstream=upstream)
