"""Which agents a request means, and whose key pays for each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

from fanlane.agents.catalogue import BUILT_IN
from fanlane.agents.image import EVERY_AGENT, in_image
from fanlane.agents.locate import locate
from fanlane.broker import credentials as keys
from fanlane.model.agent import AgentDefinition, Installed, command_agent
from fanlane.model.errors import FanlaneError, NextStep, UsageError, again, instead
from fanlane.model.network import Credential
from fanlane.model.quantities import apportion, shares
from fanlane.model.text import one_line
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start import paying
from fanlane.service.start.gateways.destination import NotFollowed
from fanlane.service.start.gateways.payments import Payment
from fanlane.service.start.request import Request, Wanted, unknown, wanted_lanes

MOST_LANES = 200
_MIX_LANES = 4


@dataclass(frozen=True)
class Worker:
    installed: Installed
    model: str | None
    payment: Payment | None = None
    slot: str | None = None
    """The credential that the agent is set up for."""
    variable: str = ""
    """The variable in which the agent looks for that credential's key. It gets the paying credential's instead."""

    def is_among(self, agents: Collection[str]) -> bool:
        return self.installed.definition.kind in agents


@dataclass(frozen=True)
class Availability:
    name: str
    usable: bool
    detail: str
    ways: tuple[NextStep, ...] = ()
    is_installed: bool = True
    """With all the programs that it needs."""

    @property
    def is_absent(self) -> bool:
        return any(way.arguments.get("agent") in BUILT_IN for way in self.ways)


class AgentResolver:
    def __init__(
        self,
        context: Context,
        configuration: Configuration,
        named: Sequence[str] = (),
        in_images: Collection[str] | None = None,
    ) -> None:
        """`named` are the credentials that the user granted by name. `in_images` need not be on this machine."""
        if in_images is None:
            in_images = EVERY_AGENT if configuration.brings_agents else ()
        self._context, self._configuration, self._in_images = context, configuration, in_images
        configured = configuration.payments.configured
        for name in named:
            if name not in configured:
                offered = [each.name for each in configured.values() if not each.subscription]
                raise unknown("credential", name, offered, "Add one as [credentials.NAME].")
        self._named = {name: configuration.payments.shared(name) for name in named}
        self._located: dict[str, Installed] = {}

    def availability(self) -> Iterator[Availability]:
        for name in self._configuration.agents:
            try:
                worker = self.worker(Wanted("agent", name))
            except FanlaneError as error:
                yield Availability(name, False, str(error), error.ways, name in self._located)
            else:
                how = {"acp": "over ACP", "headless": "headless, with no adapter", "command": "a command"}
                payment, environ = worker.payment, self._context.environ
                payer = f"paid by {keys.payer(payment.credential, environ)}" if payment else "no key"
                parts = (worker.installed.version, how[worker.installed.mode], payer)
                yield Availability(name, True, "; ".join(filter(None, parts)))

    def default_lanes(self) -> list[str]:
        """The configured ones, or else one for each built-in agent that can run here."""
        usable = [each.name for each in self.availability() if each.usable and each.name in BUILT_IN]
        if self._configuration.brings_agents:
            # OpenCode takes any vendor's key, so one key would pay for a second agent that the user never chose.
            usable = [name for name in usable if name != "opencode"] or usable
        return self._configuration.config.lanes or usable

    def deal(self, request: Request) -> tuple[list[Worker], list[str]]:
        """One worker for each lane, and notes on whatever was passed over."""
        if request.count is not None and not 0 < request.count <= MOST_LANES:
            raise UsageError(f"{request.count} is not a number of lanes. Give 1 to {MOST_LANES}.")
        if request.mix is not None:
            if request.lanes:
                raise UsageError(
                    "A mix chooses the agents itself, so no agent or command can be named with it.",
                    again("Run the lanes that you named", mix=None),
                    again("Run the mix", agents=None, commands=None),
                )
            return self._mixed(shares(request.mix), request.count or _MIX_LANES)
        lanes = request.lanes or wanted_lanes(self.default_lanes(), ())
        if not lanes:
            raise self._no_agent()
        workers, count = [self.worker(lane) for lane in lanes], request.count or len(lanes)
        note = f"A count of {count} leaves out the last {len(lanes) - count} of the lanes named."
        notes = [] if request.lanes or self._configuration.config.lanes else list(self._unsupported_gateway_notes())
        return list(islice(cycle(workers), count)), notes + [note] * (count < len(lanes))

    def _unsupported_gateway_notes(self) -> Iterator[str]:
        """A note for each agent that the default lanes leave out, as fanlane cannot follow its gateway setting."""
        for name in list(self._located):
            try:
                self.worker(Wanted("agent", name))
            except NotFollowed as error:
                yield f"The run goes without {name}: {error}"
            except FanlaneError:
                continue

    def _mixed(self, weights: dict[str, float], total: int) -> tuple[list[Worker], list[str]]:
        tiers, workers, notes = self._configuration.tiers, list[Worker](), list[str]()
        for name in weights:
            if name not in tiers:
                raise unknown("tier", name, tiers, "Add one under [tiers] in the config.")
        for name, count in apportion(weights, total).items():
            usable, reasons = [], {}
            for entry in tiers[name] if count else ():
                try:
                    usable.append(self.worker(Wanted("agent", entry)))
                except FanlaneError as error:
                    reasons[entry] = error
            if count and not usable:
                lines = (f"  {one_line(entry)}: {reason}" for entry, reason in reasons.items())
                ways = (way for reason in reasons.values() for way in reason.ways)
                raise UsageError("\n".join([f"No agent of the tier '{name}' can run here.", *lines]), *ways)
            notes += [f"The tier {name} goes without {one_line(entry)}: {why}" for entry, why in reasons.items()]
            workers += islice(cycle(usable), count)
        return workers, notes

    def _no_agent(self) -> UsageError:
        found = list(self.availability())
        near = [each for each in found if not each.usable and not each.is_absent]
        ways = [way for each in near or found[:1] for way in each.ways]
        lines = [f"  {each.detail}" for each in near]
        return UsageError(
            "\n".join(["No agent is ready to run." if near else "No coding agent is installed yet.", *lines]),
            instead("Be led through the set-up", "setup"),
            *(ways if len(ways) == 1 else ()),
            again("Run any program", commands=...),
            instead("See it work with no key", "demo"),
        )

    def worker(self, wanted: Wanted) -> Worker:
        if not wanted.text.strip() or "\0" in wanted.text:
            raise UsageError(f"A lane's {wanted.kind} is empty, or is not text. Give one, or leave the option out.")
        if wanted.kind == "command":
            return Worker(self._locate(command_agent(wanted.text)), None)
        name, _, model = (part.strip() for part in wanted.text.partition(":"))
        agents = self._configuration.agents
        if name not in agents:
            raise unknown("agent", name, agents, "Add your own as [agents.NAME] in the config.")
        if model.startswith("-") or not model.isprintable():
            raise UsageError(f"'{one_line(model, 60)}' is not the name of a model. Write it like claude:opus.")
        if name not in self._located:
            self._located[name] = self._locate(agents[name])
        payments, installed = self._configuration.payments, self._located[name]
        payment = paying.choose(payments, agents[name], model or None, list(self._named), self._context.environ)
        installed = replace(installed, definition=paying.with_gateway(installed.definition, payment))
        slot, variable = paying.slot(payments, agents[name], model or None, payment) if payment else (None, "")
        return Worker(installed, model or None, payment, slot, variable)

    def _locate(self, definition: AgentDefinition) -> Installed:
        if definition.kind in self._in_images:
            return in_image(definition)
        try:
            return locate(definition, self._context.environ, self._context.home.adapters)
        except FanlaneError as error:
            raise UsageError(str(error), *error.ways) from None

    def check_named(self, workers: Sequence[Worker]) -> None:
        """Refuses a named credential that cannot be used, rather than let another one pay in silence."""
        payers = {each.payment.name: each.payment for each in workers if each.payment}
        for name, payment in self._named.items():
            credential = payers.get(name, payment).credential
            if name not in payers and credential.subscription:
                raise paying.only_for_own_agent(credential)
            if not keys.is_available(credential, self._context.environ):
                raise payment.refusal or keys.no_key(credential, self._context.environ)

    def granted(self, worker: Worker, workers: Sequence[Worker]) -> list[Credential]:
        """A credential that pays for one agent is not given to the others, but for plain commands."""
        is_plain = worker.payment is None and worker.installed.mode == "command"
        payers = {each.payment.name for each in workers if each.payment}
        granted = [replace(worker.payment.credential, env=worker.variable)] if worker.payment else []
        for name, payment in self._named.items():
            if (is_plain or name not in payers) and not payment.credential.subscription:
                if payment.refusal:
                    raise payment.refusal
                variable = payment.destination.lane_variable if payment.destination else payment.credential.env
                granted.append(replace(payment.credential, env=variable))
        return granted
