"""What lanes need where this machine's programs cannot run: an image, and dependencies installed in it."""

from dataclasses import dataclass

from fanlane.model.network import NetworkPolicy


@dataclass(frozen=True)
class Recipe:
    """The two halves of a Containerfile. What was installed with one toolchain serves every agent."""

    toolchain: str
    agents: str

    @property
    def text(self) -> str:
        return self.toolchain + self.agents


@dataclass(frozen=True)
class Install:
    """How lanes get dependencies of their own."""

    is_needed: bool = False
    """False if the project lists none, or if the user's setup command does the work."""
    registries: NetworkPolicy | None = None
    """What the install may reach, once the user has agreed."""
    environments: tuple[str, ...] = ()
    """The folders, from the project's root, in which it makes a `.venv`."""
