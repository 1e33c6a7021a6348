"""What one version of one file defines and uses. Places are offsets in its text."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

type ScopeKind = Literal["file", "module", "class", "function", "block"]


class Module(NamedTuple):
    """What an import names."""

    parts: tuple[str, ...]
    up: int | None = None
    """For a relative import, how many folders above the importing file it starts."""
    is_own: bool = False
    """Whether it is known to be of this project, though not where it starts."""

    def inner(self, *parts: str) -> "Module":
        return self._replace(parts=(*self.parts, *parts))


@dataclass(slots=True, eq=False)
class Scope:
    kind: ScopeKind
    start: int
    end: int
    parent: "Scope | None" = None
    name: str = ""
    owner: str = ""
    """The class that it is, or is in."""
    close: int = 0
    """Where its last token ends. `end` is later in a language that has no token to close it."""

    @property
    def is_local(self) -> bool:
        return self.kind in ("function", "block")

    def around(self, *kinds: ScopeKind) -> "Scope":
        """The innermost of these kinds, or else the file."""
        scope = self
        while scope.parent and scope.kind not in kinds:
            scope = scope.parent
        return scope

    @property
    def title(self) -> str:
        """Such as `Session.send`."""
        names, scope = list[str](), self
        while scope.parent:
            if scope.name:
                names.append(scope.name)
            if scope.owner not in (scope.parent.owner, scope.name):  # A method that is defined outside its class.
                names.append(scope.owner)
            scope = scope.parent
        return ".".join(filter(None, reversed(names)))


@dataclass(slots=True, eq=False)
class Definition:
    name: str
    start: int
    scope: Scope
    since: int = 0
    """It is not visible before this."""
    owner: str = ""
    """For a member, its class."""
    module: Module | None = None
    """For an import, what the name stands for. `from a import b` gives `a.b`."""
    is_weak: bool = False
    """For a member: it is an assignment, which defines nothing if the member is declared somewhere."""
    overrides: bool = False


type UseKind = Literal["name", "member", "overridden", "export", "module", "body"]


@dataclass(slots=True, eq=False)
class Use:
    """`overridden` is a member that a method implements.

    `body` is code that is found with no import: what a C header declares, or a pytest fixture.
    """

    kind: UseKind
    name: str
    start: int
    scope: Scope
    receiver: tuple[str, ...] = ()
    """For a member, the `a.b` of `a.b.c`. Empty if that is any other expression."""
    module: Module | None = None
    is_deferred: bool = False
    """It is in a macro, and so can come before its definition."""


class Signature(NamedTuple):
    owner: str
    start: int
    end: int
    least: int
    most: float
    names: frozenset[str]


class Call(NamedTuple):
    name: str
    start: int
    end: int
    scope: Scope
    receiver: tuple[str, ...]
    given: int
    keywords: frozenset[str]


FUNCTION = "function"
"""The `pair` of a function, from its parameters to its end."""


class Edge(NamedTuple):
    """Where a bracket, string or statement opens or closes."""

    place: int
    closes: bool
    pair: str
    """The same for both of its edges."""
    role: str = ""
    """What it opens, such as a block or a literal."""


def _index[T]() -> defaultdict[str, list[T]]:
    return defaultdict(list)


@dataclass
class Outline:
    package: str = ""
    package_start: int = 0
    definitions: defaultdict[str, list[Definition]] = field(default_factory=_index)
    """What a bare name in this file can mean."""
    members: defaultdict[str, list[Definition]] = field(default_factory=_index)
    exports: defaultdict[str, list[Definition]] = field(default_factory=_index)
    """What other files can import."""
    shared: defaultdict[str, list[Definition]] = field(default_factory=_index)
    """What the other files of its package can use without an import."""
    bodies: defaultdict[str, list[Definition]] = field(default_factory=_index)
    wildcards: list[Definition] = field(default_factory=list)
    """Imports that do not say which names they bring, such as `#include`."""
    signatures: defaultdict[str, list[Signature]] = field(default_factory=_index)
    uses: list[Use] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)
    """Those with a name, each after the ones around it."""
    nesting: list[Edge] = field(default_factory=list)
