"""Python."""

import builtins
import re

from fanlane.links.language import SELF, Language, Node
from fanlane.links.outline import Module, Scope, Use
from fanlane.links.reading import Reader, children, dotted, span, text_of

_POSTPONING = "__future__.annotations"
_FIXTURE = re.compile(r"@(\w+\.)?fixture\b")
_NAMES = re.compile(r"(\.)?\b([^\W\d]\w*)\b(?![\"']\w)")


def _load(reader: Reader, node: Node, scope: Scope, module: Module) -> None:
    """`import a.b` also runs the `__init__.py` of `a`."""
    for length in range(1 if module.up is None else 0, len(module.parts) + 1):
        reader.imports(node, scope, module._replace(parts=module.parts[:length]))


def _import(reader: Reader, node: Node, scope: Scope) -> None:
    reader.skip(*children(node))
    for each in node.field_children("name"):
        if parts := dotted(each.field("name") or each):
            _load(reader, each, scope, Module(parts))
            if alias := each.field("alias"):
                reader.define(alias, scope, module=Module(parts))
            else:
                reader.define(each, scope, module=Module(parts[:1]), name=parts[0])
                if parts[1:]:  # Another import of its package does not load it.
                    reader.note(reader.outline.definitions, each, scope, ".".join(parts))


def _attribute(reader: Reader, node: Node, scope: Scope) -> None:
    """It may be the `a.b` of `import a.b`."""
    for use in reader.outline.uses[-1:]:
        if use.receiver and (name := ".".join((*use.receiver, use.name))) in reader.outline.definitions:
            reader.outline.uses.append(Use("name", name, span(node)[0], scope))


def _nonlocal(reader: Reader, node: Node, scope: Scope) -> None:
    if scope.is_local:
        reader.nonlocals.update((scope, each.text()) for each in children(node))


def _function(reader: Reader, node: Node, scope: Scope) -> None:
    """pytest fills the parameters of a test or a fixture with the fixtures of their names."""
    is_fixture = any(_FIXTURE.match(each.text()) for each in _decorators(node))
    if is_fixture and (name := node.field("name")):
        reader.note(reader.outline.bodies, name, scope)
    if is_fixture or scope.name.startswith("test"):
        for each in reader.bound(children(node.field("parameters"))):
            reader.use("body", each, scope)


def _decorators(node: Node) -> list[Node]:
    parent = node.parent()
    return children(parent, "decorator") if parent and parent.kind() == "decorated_definition" else []


def _import_from(reader: Reader, node: Node, scope: Scope) -> None:
    reader.skip(*children(node))
    source = text_of(node.field("module_name"))
    dots = len(source) - len(source.lstrip("."))
    module = Module(tuple(re.findall(r"\w+", source)), dots - 1 if dots else None)
    _load(reader, node, scope, module)
    if children(node, "wildcard_import"):
        reader.wildcard(node, scope, module)
    for each in node.field_children("name"):
        name = text_of(each.field("name") or each)
        reader.imports(each, scope, module, name)
        reader.imports(each, scope, module.inner(name))
        reader.define(each.field("alias") or each, scope, module=module.inner(name))


def _assignment(reader: Reader, node: Node, scope: Scope) -> None:
    left, right = node.field("left"), node.field("right")
    for target in children(left) if left and left.kind() == "pattern_list" else [left] if left else []:
        name = target.field("attribute")
        if name and text_of(target.field("object")) in SELF:
            reader.note(reader.outline.members, name, scope)
            reader.skip(name)
    if text_of(left) == "__all__":
        for name in children(right, "string"):
            reader.use_words(name, scope, _NAMES)


def _annotation(reader: Reader, node: Node, scope: Scope) -> None:
    todo = children(node)
    while todo:
        each = todo.pop()
        if each.kind() == "string":
            reader.use_words(each, scope, _NAMES)
        elif each.kind() == "identifier" and _is_not_there_yet(reader, each.text(), scope):
            reader.outline.uses.append(Use("name", _POSTPONING, span(each)[0], scope))
        elif _is_literal(each):
            reader.skip(*children(each)[1:])
        elif each.kind() != "type":
            todo += children(each)[:1] if each.kind() == "attribute" else children(each)


def _is_not_there_yet(reader: Reader, name: str, scope: Scope) -> bool:
    """Whether it is defined further down, is the class being defined, or is imported only for type checkers."""
    if not (above := reader.outline.definitions.get(name)):
        return not hasattr(builtins, name)
    start = above[0].start
    return name == scope.owner or reader.text.startswith(
        ("    from ", "    import "), reader.text.rfind("\n", 0, start) + 1
    )


def _future(reader: Reader, node: Node, scope: Scope) -> None:
    reader.skip(*children(node))
    for each in node.field_children("name"):
        reader.define(each, scope, name=f"__future__.{each.text()}")


def _is_literal(node: Node) -> bool:
    return node.kind() in ("generic_type", "subscript") and text_of(node.child(0)).endswith("Literal")


def _keyword(reader: Reader, node: Node, scope: Scope) -> None:
    """It may set a field of a dataclass."""
    arguments, name = node.parent(), node.field("name")
    call = arguments.parent() if arguments else None
    reader.skip(name)
    if name and call and (callee := dotted(call.field("function"))) and callee[-1].lstrip("_")[:1].isupper():
        reader.use("member", name, scope, callee[-1:])


def _walrus(reader: Reader, node: Node, scope: Scope) -> None:
    reader.bind([node.field("name")], scope.around("function", "class"), span(node)[1])


def _capture(reader: Reader, node: Node, scope: Scope) -> None:
    for name in children(node, "dotted_name"):
        if len(parts := children(name)) == 1:
            reader.bind(parts, scope)


PYTHON = Language(
    grammar="python",
    family="python",
    suffixes=(".py", ".pyi"),
    names={"identifier"},
    scopes={
        "function_definition": "function",
        "class_definition": "class",
        "lambda": "block",
        "list_comprehension": "block",
        "set_comprehension": "block",
        "dictionary_comprehension": "block",
        "generator_expression": "block",
    },
    declares={"function_definition", "class_definition"},
    binds={
        "parameters": "",
        "lambda_parameters": "",
        "assignment": "left",
        "for_statement": "left",
        "for_in_clause": "left",
        "as_pattern": "alias",
        "except_clause": "alias",
    },
    patterns={
        "default_parameter": "name",
        "typed_default_parameter": "name",
        **dict.fromkeys(("typed_parameter", "list_splat_pattern", "dictionary_splat_pattern", "as_pattern_target"), ""),
        **dict.fromkeys(("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list"), ""),
    },
    members={"attribute": ("object", "attribute")},
    calls={"call": "function"},
    wholes={
        "string",
        "conditional_expression",
        "class_definition",
        *(f"{each}_statement" for each in ("if", "for", "while", "try", "with", "match")),
    },
    rules={
        "import_statement": _import,
        "import_from_statement": _import_from,
        "assignment": _assignment,
        "attribute": _attribute,
        "function_definition": _function,
        **dict.fromkeys(("global_statement", "nonlocal_statement"), _nonlocal),
        "future_import_statement": _future,
        "type": _annotation,
        "keyword_argument": _keyword,
        "named_expression": _walrus,
        "case_pattern": _capture,
        "type_alias_statement": lambda reader, node, scope: reader.bind(children(node.field("left")), scope),
    },
    index_files={"__init__"},
    constructor="__init__",
    hoists=True,
    is_indented=True,
    allows_duplicates=True,
)
