"""JavaScript and TypeScript, with or without JSX, as ES modules or CommonJS."""

import posixpath
import re
from dataclasses import replace

from fanlane.links.language import Language, Node
from fanlane.links.outline import Module, Scope
from fanlane.links.reading import Reader, children, dotted, span, text_of

_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_FUNCTIONS = ("function_declaration", "generator_function_declaration", "function_signature", "method_definition")
_VALUES = ("arrow_function", "function_expression", "generator_function")
_CLASSES = ("class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration")
_SIGNATURES = ("method_signature", "abstract_method_signature")


def _load(reader: Reader, source: Node, scope: Scope) -> Module:
    path = _SUFFIX.sub("", source.text()[1:-1].partition("?")[0])
    parts = [part for part in posixpath.normpath(path).split("/") if part != "."]
    if path.startswith("."):
        module = Module(tuple(part for part in parts if part != ".."), parts.count(".."))
    elif parts[0] in ("@", "~", "#", "$lib", ""):  # The usual aliases of a project's own root.
        module = Module(tuple(parts[1:]), is_own=True)
    else:
        module = Module(tuple(parts))
    reader.imports(source, scope, module)
    return module


def _import(reader: Reader, node: Node, scope: Scope) -> None:
    reader.skip(*children(node))
    for clause in children(node, "import_require_clause"):
        if (required := clause.field("source")) and (name := clause.child(0)):
            reader.define(name, scope, module=_load(reader, required, scope))
    if not (source := node.field("source")):
        return
    module = _load(reader, source, scope)
    for each in (part for clause in children(node, "import_clause") for part in children(clause)):
        if each.kind() == "identifier":
            reader.imports(each, scope, module, "default")
        for name in [each] if each.kind() == "identifier" else children(each, "identifier"):
            reader.define(name, scope, module=module)
        for named in children(each, "import_specifier"):
            original = text_of(named.field("name"))
            reader.imports(named, scope, module, original)
            reader.define(named.field("alias") or named.field("name") or named, scope, module=module.inner(original))


def _export(reader: Reader, node: Node, scope: Scope) -> None:
    exports, source = reader.outline.exports, node.field("source")
    module = _load(reader, source, scope) if source else None
    kinds = {each.kind() for each in node.children()}
    if "default" in kinds:
        reader.note(exports, node, scope, "default")
    elif declaration := node.field("declaration"):
        declarators = children(declaration, "variable_declarator") or [declaration]
        for name in reader.bound(each.field("name") for each in declarators):
            reader.note(exports, name, scope)
    elif module and "*" in kinds:
        reader.wildcard(node, scope, module)
    for clause in children(node, "export_clause", "namespace_export"):
        for each in children(clause, "export_specifier", "identifier"):
            reader.note(exports, each.field("alias") or each.field("name") or each, scope)
            reader.skip(each.field("alias"))
            if module:
                reader.skip(each)
                if original := each.field("name"):
                    reader.imports(each, scope, module, original.text())


def _required(node: Node | None) -> Node | None:
    """The string of `require("x")` or `import("x")`."""
    is_loading = node and node.kind() == "call_expression" and dotted(node.field("function")) in _LOADERS
    return next(iter(children(node.field("arguments"), "string")), None) if node and is_loading else None


_LOADERS = (("require",), ("import",))


def _call(reader: Reader, node: Node, scope: Scope) -> None:
    if source := _required(node):
        _load(reader, source, scope)


def _declarator(reader: Reader, node: Node, scope: Scope) -> None:
    name, value, statement = node.field("name"), node.field("value"), node.parent()
    if statement and statement.kind() == "variable_declaration":
        scope = scope.around("function", "module")
    if name and (source := _required(value)):
        module = _load(reader, source, scope)
        for each in reader.bound([name]):
            if each != name:
                reader.imports(each, scope, module, each.text())
            reader.define(each, scope, module=module if each == name else module.inner(each.text()))
    else:
        reader.bind([name], scope)


def _value(reader: Reader, node: Node, scope: Scope) -> None:
    """A function that is a value takes the name of what it is given to."""
    reader.bind([node.field("name"), node.field("parameter")], scope)
    holder = node.parent()
    target = holder and next(filter(None, map(holder.field, ("name", "key", "left", "property"))), None)
    is_given = holder and node in (holder.field("value"), holder.field("right"))
    scope.name = "".join(dotted(target)[-1:]) if is_given else text_of(node.field("name"))
    if is_given and scope.name:
        reader.signature(scope.name, node.field("parameters"), scope.owner)


def _assignment(reader: Reader, node: Node, scope: Scope) -> None:
    left, right = node.field("left"), node.field("right")
    if left is None or not (name := left.field("property")):
        return
    path = dotted(left)
    if path == ("module", "exports"):
        reader.note(reader.outline.exports, left, scope, "default")
        for each in children(right) if right and right.kind() == "object" else ():
            reader.note(reader.outline.exports, each.field("key") or each.field("name") or each, scope)
    elif path[-2:-1] == ("exports",):
        reader.note(reader.outline.exports, name, scope)
    else:
        member = reader.note(reader.outline.members, name, scope)
        member.is_weak, member.owner = True, path[0] if path[1:2] == ("prototype",) else scope.owner


def _object(reader: Reader, node: Node, scope: Scope) -> None:
    """A key sets a member that a type declares. If there is no such type, it is what defines the member."""
    for each in children(node, "pair", "shorthand_property_identifier", "method_definition"):
        key = each.field("key") or each.field("name") or each
        if key.kind().endswith("property_identifier"):
            member = reader.note(reader.outline.members, key, scope)
            member.is_weak, member.owner = True, ""
            reader.use("overridden", key, scope)


def _unpacking(reader: Reader, node: Node, scope: Scope) -> None:
    for each in children(node):
        key = each.field("key") or each.field("left") or each
        if "property_identifier" in key.kind():
            reader.use("overridden", key, scope)


def _member(reader: Reader, node: Node, scope: Scope) -> None:
    """One of a class or a type. An object's method is left to `_object`."""
    outer = scope.parent if node.kind() in reader.language.scopes and scope.parent else scope
    name, holder = node.field("name") or node.field("property"), node.parent()
    if name and scope is not outer:
        scope.name = name.text()
        reader.signature(scope.name, node.field("parameters"), scope.owner)
    if name and holder and holder.kind() != "object":
        reader.note(reader.outline.members, name, outer)


def _parameter(reader: Reader, node: Node, scope: Scope) -> None:
    is_field = any(each.kind() in ("accessibility_modifier", "readonly") for each in node.children())
    if is_field and (name := node.field("pattern")):
        reader.note(reader.outline.members, name, scope)


def _enum(reader: Reader, node: Node, scope: Scope) -> None:
    for each in children(node, "property_identifier", "enum_assignment"):
        reader.note(reader.outline.members, each.field("name") or each, scope)


def _alias(reader: Reader, node: Node, scope: Scope) -> None:
    scope.owner = scope.name


def _tag(reader: Reader, node: Node, scope: Scope) -> None:
    name = node.field("name")
    if name and name.kind() == "identifier" and name.text().islower():
        reader.skip(name)
    elif name and node.kind() != "jsx_closing_element":
        for attribute in children(node, "jsx_attribute"):
            reader.use("overridden", attribute.child(0) or attribute, scope)


def _loop(reader: Reader, node: Node, scope: Scope) -> None:
    if (kind := node.field("kind")) and (left := node.field("left")):
        reader.bind([left], scope.around("function") if kind.text() == "var" else scope, span(left)[0])


JAVASCRIPT = Language(
    grammar="javascript",
    family="javascript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    names={"identifier", "type_identifier", "shorthand_property_identifier"},
    scopes={
        **dict.fromkeys((*_FUNCTIONS, *_VALUES, *_SIGNATURES, "type_alias_declaration"), "function"),
        **dict.fromkeys((*_CLASSES, "class"), "class"),
        **dict.fromkeys(("statement_block", "for_statement", "for_in_statement", "catch_clause"), "block"),
        **dict.fromkeys(("function_type", "call_signature", "construct_signature", "switch_body"), "block"),
        "internal_module": "module",
    },
    declares={*_FUNCTIONS[:-1], *_CLASSES, "type_alias_declaration", "internal_module"},
    binds={"formal_parameters": "", "catch_clause": "parameter", "mapped_type_clause": "name", "infer_type": ""},
    patterns={
        **dict.fromkeys(("object_pattern", "array_pattern", "rest_pattern"), ""),
        **dict.fromkeys(("assignment_pattern", "object_assignment_pattern"), "left"),
        **dict.fromkeys(("required_parameter", "optional_parameter"), "pattern"),
        "pair_pattern": "value",
    },
    members={"member_expression": ("object", "property"), "nested_type_identifier": ("module", "name")},
    calls={"call_expression": "function", "new_expression": "constructor"},
    wholes={
        *("comment", "template_string", "jsx_element", "jsx_self_closing_element", "type_arguments", "try_statement"),
        "ternary_expression",
        *("expression_statement", "return_statement", "variable_declarator", "type_alias_declaration"),
    },
    rules={
        "import_statement": _import,
        "export_statement": _export,
        "call_expression": _call,
        "variable_declarator": _declarator,
        "assignment_expression": _assignment,
        "object": _object,
        "object_pattern": _unpacking,
        "enum_body": _enum,
        "for_in_statement": _loop,
        "type_alias_declaration": _alias,
        "type_parameter": lambda reader, node, scope: reader.type_parameter(node.field("name"), scope),
        **dict.fromkeys(_VALUES, _value),
        **dict.fromkeys(("method_definition", "field_definition", "public_field_definition"), _member),
        **dict.fromkeys((*_SIGNATURES, "property_signature"), _member),
        **dict.fromkeys(("required_parameter", "optional_parameter"), _parameter),
        **dict.fromkeys(("jsx_opening_element", "jsx_self_closing_element", "jsx_closing_element"), _tag),
    },
    index_files={"index"},
    constructor="constructor",
    hoists=True,
)
TYPESCRIPT = replace(JAVASCRIPT, grammar="typescript", suffixes=(".ts", ".mts", ".cts"))
TSX = replace(JAVASCRIPT, grammar="tsx", suffixes=(".tsx",))
