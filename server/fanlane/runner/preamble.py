"""What an agent is told beside the task, where there is a check: a request for a test, and what it has to work with."""

from fanlane.model.lane import LaneSpec
from fanlane.model.run import Settings
from fanlane.model.text import duration

REQUEST = (
    "If the task changes what the code does, add a test that fails before your change and passes after it. "
    "Test what the task asks for through names that exist or that the task gives, so that any correct solution "
    "would pass. If there is nothing to test, as for docs or a question, add none."
)
_MOST_HOSTS = 12


def preamble(settings: Settings, spec: LaneSpec) -> list[str]:
    """Its paragraphs. A command has none, as it gets the user's words and nothing else."""
    if not (settings.preamble and settings.check) or spec.is_command:
        return []
    return [settings.preamble, surroundings(settings, spec)]


def surroundings(settings: Settings, spec: LaneSpec) -> str:
    files = "the user's own files" if settings.direct else "a copy of the project"
    return (
        f"The tests are run with `{settings.check}`. You work in a sandbox on {files}, for at most "
        f"{duration(settings.time_limit)}. {_network(settings, spec)}{' You have the GPU.' * bool(settings.gpu)}"
    )


def _network(settings: Settings, spec: LaneSpec) -> str:
    policy = spec.policy
    places = [*policy.hosts[:_MOST_HOSTS], *(f"localhost:{port}" for port in policy.ports)]
    if not places:
        return "Your commands have no network, so use the packages that are installed."
    more = len(policy.hosts) - _MOST_HOSTS
    reach = f"Your commands can reach only {', '.join(places)}" + f" and {more} more hosts" * (more > 0)
    if settings.preset == "registries":
        return f"{reach}. If you install a package, add it to the project's dependencies."
    return f"{reach}."
