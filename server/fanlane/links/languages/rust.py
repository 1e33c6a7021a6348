"""Rust."""

import posixpath
import re

from fanlane.links.language import Language, Node
from fanlane.links.outline import Module, Scope, Use
from fanlane.links.reading import Reader, children, dotted, span, text_of, type_name

_ROOTS = ("crate", "super", "self")
_STANDARD = ("std", "core", "alloc")
_INDEX_FILES = ("mod", "lib", "main")
_FORMATTED = re.compile(r"\{\{|()\{([^\W\d]\w*)[:}]")
_ITEMS = ("struct_item", "enum_item", "union_item", "trait_item")
_FUNCTIONS = ("function_item", "function_signature_item")


def _module(parts: tuple[str, ...]) -> Module:
    """Any crate but the standard ones may be of this workspace."""
    return Module(tuple(part for part in parts if part not in _ROOTS), is_own=not set(parts[:1]) & set(_STANDARD))


def _use(reader: Reader, node: Node, scope: Scope) -> None:
    reader.skip(*children(node))
    todo: list[tuple[tuple[str, ...], Node]] = [((), each) for each in node.field_children("argument")]
    while todo:
        prefix, each = todo.pop()
        kind = each.kind()
        if kind == "use_list":
            todo += [(prefix, child) for child in children(each) if "comment" not in child.kind()]
            continue
        own = dotted(each.child(0) if kind == "use_wildcard" else each.field("path") if "use" in kind else each)
        path = (*prefix, *own)
        if own and not prefix and own[0] not in (*_ROOTS, *_STANDARD):  # It may be a module of this file.
            reader.outline.uses.append(Use("name", own[0], span(each)[0], scope))
        for length in range(max(len(prefix), 1), len(path)):
            if path[length] not in _ROOTS:
                reader.imports(each, scope, _module(path[:length]), path[length])
        if inner := each.field("list"):
            todo.append((path, inner))
        elif kind == "use_wildcard":
            reader.wildcard(each, scope, _module(path))
        elif (module := _module(path)).parts:
            reader.define(each, scope, module=module, name=text_of(each.field("alias")) or module.parts[-1])
            if scope.kind == "module" and children(node, "visibility_modifier"):
                reader.note(reader.outline.exports, each, scope, text_of(each.field("alias")) or module.parts[-1])


def _mod(reader: Reader, node: Node, scope: Scope) -> None:
    if not (name := node.field("name")) or scope.parent is None:
        return
    scope.name = scope.owner = name.text()
    if node.field("body"):
        reader.define(name, scope.parent)
        return
    reader.define(name, scope.parent, module=Module((scope.name,), is_own=True))
    # The file is beside a crate's root, which can have any name, and otherwise in a folder named after this one.
    stem = posixpath.splitext(posixpath.basename(reader.path))[0]
    reader.imports(name, scope, Module((scope.name,), 0))
    reader.imports(name, scope, Module((stem, scope.name), 0))


def _impl(reader: Reader, node: Node, scope: Scope) -> None:
    scope.name = scope.owner = type_name(node.field("type"))
    for item in children(node.field("body")) if (trait := node.field("trait")) else ():
        if name := item.field("name"):
            reader.use("overridden", name, scope, (type_name(trait),))


def _path(reader: Reader, node: Node, scope: Scope) -> None:
    name, parts = node.field("name"), dotted(node.field("path"))
    if name and parts and parts[0] in (*_ROOTS, *_STANDARD) and not parts[-1][0].isupper():
        reader.skip(name)
        reader.imports(name, scope, _module(parts), name.text())
    elif name:
        reader.use("member", name, scope, parts[-1:] if parts and parts[-1][0].isupper() else parts)


def _fields(reader: Reader, node: Node, scope: Scope) -> None:
    owner = type_name(node.field("name") or node.field("type"))
    for each in children(node.field("body") or node):
        if each.kind() == "shorthand_field_initializer":
            reader.use("overridden", each, scope, (owner,))
        elif each.kind() in ("field_initializer", "field_pattern") and (
            name := each.field("field") or each.field("name")
        ):
            reader.use("overridden", name, scope, (owner,))


def _tokens(reader: Reader, node: Node, scope: Scope) -> None:
    """A macro's arguments are not parsed, so they are read by the token before each name."""
    tokens = node.children()
    for receiver, mark, token in zip([node, *tokens], tokens, tokens[1:], strict=False):
        if token.kind() == "string_literal":
            reader.use_words(token, scope, _FORMATTED)
        elif token.kind() == "identifier" and mark.kind() in (".", "::"):
            parts = dotted(receiver)
            if mark.kind() == "::" and parts and parts[0] in (*_ROOTS, "$crate"):
                reader.skip(token)
                reader.imports(token, scope, Module((), is_own=True), token.text())
            else:
                reader.use("member", token, scope, parts)


def _macro(reader: Reader, node: Node, scope: Scope) -> None:
    if name := node.field("name"):
        reader.note(reader.outline.shared, name, reader.file)


RUST = Language(
    grammar="rust",
    family="rust",
    suffixes=(".rs",),
    names={"identifier", "type_identifier"},
    scopes={
        **dict.fromkeys(_FUNCTIONS, "function"),
        **dict.fromkeys((*_ITEMS, "impl_item"), "class"),
        **dict.fromkeys(("block", "closure_expression", "match_arm"), "block"),
        **dict.fromkeys(("for_expression", "if_expression", "while_expression"), "block"),
        "mod_item": "module",
    },
    declares={
        *_ITEMS,
        *_FUNCTIONS,
        *("const_item", "static_item", "type_item", "associated_type", "macro_definition"),
        *("enum_variant", "field_declaration", "extern_crate_declaration"),
    },
    binds={
        **dict.fromkeys(("parameter", "let_declaration", "let_condition", "for_expression"), "pattern"),
        "closure_parameters": "",
        "match_pattern": "",
    },
    patterns={
        **dict.fromkeys((f"{each}_pattern" for each in ("tuple", "tuple_struct", "struct", "slice", "field")), ""),
        **dict.fromkeys((f"{each}_pattern" for each in ("ref", "reference", "mut", "or", "captured")), ""),
    },
    members={"field_expression": ("value", "field")},
    calls={"call_expression": "function"},
    wholes={
        *("block_comment", "string_literal", "raw_string_literal", "type_arguments", "type_parameters"),
        *("let_declaration", "expression_statement"),
    },
    rules={
        "use_declaration": _use,
        "mod_item": _mod,
        "impl_item": _impl,
        "macro_definition": _macro,
        "attribute": lambda reader, node, scope: (
            None if node.text().startswith("derive") else reader.skip(*children(node))
        ),
        "lifetime": lambda reader, node, scope: reader.skip(*children(node)),
        **dict.fromkeys(("scoped_identifier", "scoped_type_identifier"), _path),
        **dict.fromkeys(("struct_expression", "struct_pattern"), _fields),
        **dict.fromkeys(("token_tree", "token_repetition"), _tokens),
        **dict.fromkeys(
            ("type_parameter", "const_parameter"),
            lambda reader, node, scope: reader.type_parameter(node.field("name"), scope),
        ),
    },
    index_files=_INDEX_FILES,
)
