"""C and C++. A header is read as C++, which takes nearly all of C."""

import posixpath
import re
from dataclasses import replace

from fanlane.links.language import Language, Node
from fanlane.links.outline import Module, Scope
from fanlane.links.reading import Reader, children, dotted, span, text_of, type_name

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tpp")
_CODE = re.compile(r'"(?:\\.|[^"\\\n])*"|/\*.*?\*/|//.*|(\.|->)?\b([^\W\d]\w*)')
_RECORDS = ("struct_specifier", "union_specifier", "class_specifier")
_NAMES = ("identifier", "field_identifier", "type_identifier")


def _define(reader: Reader, name: Node, scope: Scope) -> None:
    """A macro that stands alone, such as `BEGIN_NAMESPACE`, is parsed as the name of a declaration."""
    holder = name.parent()
    above = reader.outline.definitions.get(name.text(), ())
    if holder and not holder.kind().startswith("preproc") and any(_is_macro(reader, each.start) for each in above[:1]):
        return
    reader.define(name, scope, span(name)[0])
    if scope.kind == "file" and reader.path.endswith(_HEADERS):
        reader.note(reader.outline.shared, name, scope)


def _is_macro(reader: Reader, start: int) -> bool:
    return reader.text[reader.text.rfind("\n", 0, start) + 1 : start].lstrip().startswith("#")


def _include(reader: Reader, node: Node, scope: Scope) -> None:
    path = posixpath.normpath(text_of(node.field("path"))[1:-1])
    module = Module(tuple(part for part in path.split("/") if part != ".."))
    reader.imports(node, scope, module)
    reader.wildcard(node, reader.file, module)


def _macro(reader: Reader, node: Node, scope: Scope) -> None:
    if name := node.field("name"):
        _define(reader, name, reader.file)
    inside = reader.open("block", node, scope)
    reader.bind(children(node.field("parameters")), inside)
    if value := node.field("value"):
        reader.use_words(value, inside, _CODE)


def _unwrapped(declarator: Node | None) -> tuple[Node | None, Node | None]:
    """The name in a declarator, and its parameters if it is a function's."""
    parameters = None
    while declarator and declarator.kind().endswith("declarator"):
        parameters = declarator.field("parameters") if "parenthesized" not in declarator.kind() else None
        inner = declarator.field("declarator") or next(reversed(children(declarator)), None)
        if inner and not inner.kind().endswith("declarator"):
            return inner, parameters
        declarator = inner
    return declarator, parameters


def _declaration(reader: Reader, node: Node, scope: Scope) -> None:
    for declarator in node.field_children("declarator"):
        name, parameters = _unwrapped(declarator)
        if name and name.kind() in _NAMES:
            _define(reader, name, scope)
            reader.signature(name.text(), parameters, scope.owner)
            is_variable = node.kind() == "declaration" and not (parameters or node.text().startswith("extern"))
            if is_variable and scope.kind == "file":
                reader.note(reader.outline.bodies, name, scope)


def _parameters(reader: Reader, node: Node, scope: Scope) -> None:
    """Those of a prototype are visible nowhere else."""
    is_own = scope.kind == "function" or (node.parent() or node).kind() in ("catch_clause", "lambda_declarator")
    inside = scope if is_own else reader.open("block", node, scope)
    reader.bind((_unwrapped(each.field("declarator"))[0] for each in children(node)), inside)


def _function(reader: Reader, node: Node, scope: Scope) -> None:
    name, parameters = _unwrapped(node.field("declarator"))
    outer, qualifier = scope.parent or scope, ""
    while name and name.kind() == "qualified_identifier":
        qualifier, name = type_name(name.field("scope")), name.field("name")
    if name is None:
        return
    scope.name, scope.owner = name.text(), qualifier or scope.owner
    reader.signature(scope.name, parameters, scope.owner)
    if qualifier:
        reader.skip(name)
        reader.note(reader.outline.members, name, scope).overrides = True
        reader.use("overridden", name, scope, (qualifier,))
    elif name.kind() in _NAMES:
        _define(reader, name, outer)
        reader.note(reader.outline.bodies, name, outer)


def _record(reader: Reader, node: Node, scope: Scope) -> None:
    """Without a body, `struct a` only uses the name."""
    name, holder = node.field("name"), node.parent()
    alias = holder.field("declarator") if holder else None
    if node.kind() != "enum_specifier":
        scope.name = scope.owner = type_name(name or alias) if node.field("body") else ""
        scope = scope.parent or scope
    is_alone = holder is not None and holder.field("type") != node
    if name and name.kind() in _NAMES and (node.field("body") or is_alone):
        _define(reader, name, scope if reader.language.sees_members and scope.kind == "class" else reader.file)


def _named(reader: Reader, node: Node, scope: Scope) -> None:
    if name := node.field("name"):
        _define(reader, name, scope if reader.language.sees_members or scope.kind != "class" else reader.file)


def _using(reader: Reader, node: Node, scope: Scope) -> None:
    parts = dotted(next(iter(children(node)), None))
    if parts and any(each.kind() == "namespace" for each in node.children()):
        reader.wildcard(node, scope, Module(parts))
    elif parts and scope.kind != "class":
        reader.note(reader.outline.definitions, node, scope, parts[-1])


def _qualified(reader: Reader, node: Node, scope: Scope) -> None:
    """Namespaces are seen through, so `a::b` is a member of `a`, or else any `b`."""
    name, qualifier = node.field("name"), node.field("scope")
    if name and name.kind() in _NAMES and not reader.is_skipped(name):
        if dotted(qualifier) != ("std",):
            reader.use("name", name, scope)
        reader.use("member", name, scope, (type_name(qualifier),))


def _initialized(reader: Reader, node: Node, scope: Scope) -> None:
    for name in children(node, *_NAMES):
        reader.use("member", name, scope)


def _template(reader: Reader, node: Node, scope: Scope) -> None:
    inside = reader.open("block", node, scope)
    for each in children(node.field("parameters")):
        name = each.field("name") or each.field("declarator") or next(iter(children(each, "type_identifier")), None)
        reader.bind([name], inside)


C = Language(
    grammar="c",
    family="c",
    suffixes=(".c",),
    names={"identifier", "type_identifier", "namespace_identifier", "field_identifier"},
    scopes={
        **dict.fromkeys(("function_definition", "lambda_expression"), "function"),
        **dict.fromkeys(_RECORDS, "class"),
        **dict.fromkeys(("compound_statement", "for_statement", "for_range_loop", "catch_clause"), "block"),
    },
    declares=(),
    binds={"structured_binding_declarator": ""},
    patterns={},
    members={"field_expression": ("argument", "field")},
    calls={"call_expression": "function"},
    wholes={
        *("comment", "raw_string_literal", "preproc_def", "preproc_function_def"),
        *("expression_statement", "return_statement", "try_statement"),
    },
    rules={
        "preproc_include": _include,
        "function_definition": _function,
        "parameter_list": _parameters,
        "qualified_identifier": _qualified,
        "template_declaration": _template,
        "using_declaration": _using,
        **dict.fromkeys(("preproc_def", "preproc_function_def"), _macro),
        **dict.fromkeys(("declaration", "field_declaration", "type_definition", "for_range_loop"), _declaration),
        **dict.fromkeys((*_RECORDS, "enum_specifier"), _record),
        **dict.fromkeys(("enumerator", "alias_declaration", "concept_definition", "namespace_definition"), _named),
        **dict.fromkeys(("field_designator", "field_initializer"), _initialized),
    },
    unparsed=re.compile(
        r"\b(?:class|struct) +([A-Z][A-Z\d]*_\w+) +(?!final\b)\w+\s*(?:final\s*)?[:{]"
    ),  # class API_EXPORT A {
    has_preprocessor=True,
)
CPP = replace(C, grammar="cpp", suffixes=(".cc", ".cpp", ".cxx", ".cu", *_HEADERS), sees_members=True)
