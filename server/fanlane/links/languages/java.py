"""Java."""

from fanlane.links.language import Language, Node
from fanlane.links.outline import Module, Scope, Use
from fanlane.links.reading import Reader, children, dotted, span

_CLASSES = tuple(f"{each}_declaration" for each in ("class", "interface", "enum", "record", "annotation_type"))


def _path(node: Node) -> tuple[str, ...]:
    names = children(node, "identifier", "scoped_identifier")
    return tuple(part.strip() for part in names[0].text().split(".")) if names else ()


def _package(reader: Reader, node: Node, scope: Scope) -> None:
    reader.skip(*children(node))
    reader.outline.package = ".".join(_path(node))
    reader.outline.package_start = span(node)[0]


def _import(reader: Reader, node: Node, scope: Scope) -> None:
    reader.skip(*children(node))
    if not (path := _path(node)):
        return
    for length, part in enumerate(path):
        if length and path[length - 1][:1].isupper():
            for name in (part, f"{part}()"):
                reader.outline.uses.append(Use("member", name, span(node)[0], scope, (path[length - 1],)))
        elif part[:1].isupper():
            reader.imports(node, scope, Module(path[: length + 1]))
            reader.imports(node, scope, Module(path[: length + 1]), part)
    if children(node, "asterisk"):
        reader.wildcard(node, scope, Module(path))
    else:
        reader.define(node, scope, module=Module(path), name=path[-1])


def _method(reader: Reader, node: Node, scope: Scope) -> None:
    """A method and a field can have one name, so a method's ends in `()`."""
    if not (name := node.field("name")):
        return
    scope.name = name.text()
    reader.skip(name)
    reader.signature(scope.name, node.field("parameters"), scope.owner)
    method = reader.note(reader.outline.members, name, scope, f"{scope.name}()")
    if any(each.text() == "@Override" for modifiers in children(node, "modifiers") for each in children(modifiers)):
        method.overrides = True
        reader.outline.uses.append(Use("overridden", method.name, method.start, scope.around("class")))


def _body(reader: Reader, node: Node, scope: Scope) -> None:
    """It is a scope for the sake of classes without a name. A named one's also holds what that extends."""
    if scope.parent and scope.parent.kind == "class" and scope.parent.end == scope.end:
        scope.start = scope.parent.start


def _constructor(reader: Reader, node: Node, scope: Scope) -> None:
    scope.name = scope.owner
    reader.signature(scope.owner, node.field("parameters"), scope.owner)


def _invocation(reader: Reader, node: Node, scope: Scope) -> None:
    """A bare call is of a member, or of a static import."""
    if name := node.field("name"):
        receiver = node.field("object")
        _use_method(reader, name, scope, dotted(receiver) if receiver else ("this",))
        if not receiver and any(each.module for each in reader.outline.definitions.get(name.text(), ())):
            reader.use("name", name, scope)


def _use_method(reader: Reader, name: Node, scope: Scope, receiver: tuple[str, ...]) -> None:
    reader.skip(name)
    reader.outline.uses.append(Use("member", f"{name.text()}()", span(name)[0], scope, receiver))


def _reference(reader: Reader, node: Node, scope: Scope) -> None:
    if len(parts := children(node)) > 1:
        _use_method(reader, parts[-1], scope, dotted(parts[0]))


def _inner_type(reader: Reader, node: Node, scope: Scope) -> None:
    if len(parts := children(node)) > 1:
        reader.use("member", parts[-1], scope, dotted(parts[0]))


JAVA = Language(
    grammar="java",
    family="java",
    suffixes=(".java",),
    names={"identifier", "type_identifier"},
    scopes={
        **dict.fromkeys((*_CLASSES, "class_body"), "class"),
        **dict.fromkeys(("method_declaration", "constructor_declaration"), "function"),
        **dict.fromkeys(("block", "lambda_expression", "catch_clause", "switch_block"), "block"),
        **dict.fromkeys(("for_statement", "enhanced_for_statement", "try_with_resources_statement"), "block"),
    },
    declares={*_CLASSES, "enum_constant", "annotation_type_element_declaration"},
    binds={
        **dict.fromkeys(("variable_declarator", "formal_parameter", "catch_formal_parameter"), "name"),
        **dict.fromkeys(("enhanced_for_statement", "resource", "instanceof_expression"), "name"),
        "lambda_expression": "parameters",
    },
    patterns={"inferred_parameters": ""},
    members={"field_access": ("object", "field"), "element_value_pair": ("", "key")},
    calls={"method_invocation": "name", "object_creation_expression": "type"},
    wholes={
        *("block_comment", "string_literal", "type_arguments", "try_statement", "try_with_resources_statement"),
        *("expression_statement", "return_statement", "local_variable_declaration", "field_declaration"),
    },
    rules={
        "package_declaration": _package,
        "import_declaration": _import,
        "method_declaration": _method,
        "class_body": _body,
        "constructor_declaration": _constructor,
        "method_invocation": _invocation,
        "type_parameter": lambda reader, node, scope: reader.type_parameter(node.child(0), scope),
        "method_reference": _reference,
        "scoped_type_identifier": _inner_type,
        **dict.fromkeys(
            ("type_pattern", "record_pattern_component"),
            lambda reader, node, scope: reader.bind(children(node)[1:], scope),
        ),
    },
    sees_members=True,
    has_packages=True,
)
