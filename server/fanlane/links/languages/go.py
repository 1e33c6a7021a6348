"""Go."""

import posixpath
import re

from fanlane.links.language import Language, Node
from fanlane.links.outline import Module, Scope
from fanlane.links.reading import Reader, children, span, text_of, type_name


def _package(reader: Reader, node: Node, scope: Scope) -> None:
    reader.outline.package = f"{posixpath.dirname(reader.path)}:{text_of(node.child(1))}"
    reader.outline.package_start = span(node)[0]


def _import(reader: Reader, node: Node, scope: Scope) -> None:
    parts = tuple(re.sub(r"[/.]v\d+$", "", text_of(node.field("path"))[1:-1]).split("/"))
    # A package names itself. By custom, that is the last word of its path.
    name = text_of(node.field("name")) or re.sub(r"^go-|[-.]go$", "", parts[-1]).rpartition("-")[2]
    if name == ".":
        reader.wildcard(node, scope, Module(parts))
    elif name != "_":
        reader.define(node, scope, module=Module(parts), name=name)


def _method(reader: Reader, node: Node, scope: Scope) -> None:
    if name := node.field("name"):
        receivers = children(node.field("receiver"), "parameter_declaration")
        scope.name, scope.owner = name.text(), type_name(receivers[0].field("type")) if receivers else scope.owner
        reader.note(reader.outline.members, name, scope)
        reader.signature(scope.name, node.field("parameters"), scope.owner)


def _field(reader: Reader, node: Node, scope: Scope) -> None:
    for name in node.field_children("name"):
        reader.note(reader.outline.members, name, scope)
    if not node.field("name") and (embedded := node.field("type")):
        reader.note(reader.outline.members, embedded, scope, type_name(embedded))


def _literal(reader: Reader, node: Node, scope: Scope) -> None:
    """A key is a struct's field, unless the literal is a map's or an array's."""
    holder = node.parent()
    kind = holder.field("type") if holder else None
    if kind and kind.kind().endswith(("map_type", "array_type", "slice_type")):
        return
    for each in children(node, "keyed_element"):
        for key in children(each.field("key"), "identifier"):
            reader.use("member", key, scope, (type_name(kind),) if kind else ())


def _loop(reader: Reader, node: Node, scope: Scope) -> None:
    if any(each.kind() == ":=" for each in node.children()):
        reader.bind([node.field("left")], scope, span(node)[1])


def _qualified(reader: Reader, node: Node, scope: Scope) -> None:
    if package := node.field("package"):
        reader.use("name", package, scope)


GO = Language(
    grammar="go",
    family="go",
    suffixes=(".go",),
    names={"identifier", "type_identifier"},
    scopes={
        **dict.fromkeys(("function_declaration", "method_declaration", "func_literal", "method_elem"), "function"),
        **dict.fromkeys(("block", "if_statement", "for_statement", "function_type"), "block"),
        **dict.fromkeys(("expression_switch_statement", "type_switch_statement"), "block"),
        **dict.fromkeys(("expression_case", "type_case", "default_case", "communication_case"), "block"),
        "type_spec": "class",
    },
    declares={"function_declaration", "type_spec", "type_alias"},
    binds={
        **dict.fromkeys(("parameter_declaration", "variadic_parameter_declaration", "var_spec", "const_spec"), "name"),
        "short_var_declaration": "left",
        "type_switch_statement": "alias",
    },
    patterns={"expression_list": ""},
    members={"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")},
    calls={"call_expression": "function"},
    wholes={"comment", "raw_string_literal", "expression_statement", "return_statement"},
    rules={
        "package_clause": _package,
        "import_spec": _import,
        "method_declaration": _method,
        "method_elem": _method,
        "field_declaration": _field,
        "literal_value": _literal,
        "range_clause": _loop,
        "receive_statement": _loop,
        "qualified_type": _qualified,
        "type_parameter_declaration": lambda reader, node, scope: reader.type_parameter(node.field("name"), scope),
    },
    has_packages=True,
    allows_unused=False,
)
