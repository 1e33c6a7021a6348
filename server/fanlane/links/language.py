"""What `reading` must know of a language. Kinds and fields are those of its tree-sitter grammar."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fanlane.links.outline import Scope, ScopeKind

if TYPE_CHECKING:
    from ast_grep_py import SgNode

    from fanlane.links.reading import Reader

type Node = SgNode
type Rule = Callable[[Reader, Node, Scope], object]
SELF = frozenset({"self", "this", "cls", "Self", "super"})


@dataclass(frozen=True, eq=False)
class Language:
    grammar: str
    family: str
    """Files of one family can use each other's names."""
    suffixes: Collection[str]
    names: Collection[str]
    """The kinds that use a name, unless a rule takes them for something else."""
    scopes: Mapping[str, ScopeKind]
    declares: Collection[str]
    """The kinds whose `name` is visible in all of the scope around them."""
    binds: Mapping[str, str]
    """The kinds that bind a pattern from there on, with its field. An empty field means every child."""
    patterns: Mapping[str, str]
    """The kinds that hold more of a pattern, in the same way."""
    members: Mapping[str, tuple[str, str]]
    """The kinds that use a member, with the fields of the receiver and of the name."""
    calls: Mapping[str, str]
    """The kinds that have `arguments`, with the field of what they call."""
    wholes: Collection[str]
    """The kinds that hunks must not open or close by halves. Brackets need no entry."""
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """For what the tables cannot say. A rule gets the scope that its node opens, or else is in."""
    unparsed: re.Pattern[str] | None = None
    """Its first group is what the grammar would trip over, and is blanked."""
    index_files: Collection[str] = ()
    """The files that an import of their folder means, without their suffix."""
    constructor: str = ""
    hoists: bool = False
    """Whether a local can be used above its definition."""
    sees_members: bool = False
    """Whether a method can use a member by its bare name."""
    is_indented: bool = False
    has_preprocessor: bool = False
    """If so, even a file's own names must be declared before use, and sound code often does not parse in full."""
    has_packages: bool = False
    """Whether the files of a package share their top-level names."""
    allows_duplicates: bool = False
    allows_unused: bool = True
