"""Writes the editors' message types, and the configuration's JSON Schema, from the server's models."""

import ast
import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin

from pydantic import BaseModel

from fanlane.config.schema import Config
from fanlane.protocol import commands, wire
from fanlane.service.start.request import Request

CHECKOUT = Path(__file__).parent.parent
HEADING = "Generated from the server's models by `./dev types`. Do not edit."


@dataclass(frozen=True)
class Language:
    plain: dict[object, str]
    mapping: str
    union: str
    prefix: str

    def name(self, shape: Any) -> str:
        origin, parts = get_origin(shape), get_args(shape)
        if isinstance(shape, TypeAliasType):
            return self.name(shape.__value__)
        if origin is Literal:
            return self.union.join(map(json.dumps, parts))
        if origin in (Union, UnionType):
            return self.union.join(map(self.name, parts))
        if origin is list:
            item = self.name(parts[0])
            return f"({item})[]" if self.union in item else f"{item}[]"
        if origin is dict:
            return self.mapping.format(self.name(parts[1]))
        return self.plain.get(shape) or self.prefix + shape.__name__


TYPESCRIPT = Language(
    {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null", Any: "unknown"},
    "Record<string, {}>",
    " | ",
    "",
)
LUA = Language(
    {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "nil", Any: "any"},
    "table<string, {}>",
    "|",
    "fanlane.",
)


def models() -> Iterator[type[BaseModel]]:
    named = (value for module in (wire, commands) for value in vars(module).values() if inspect.isclass(value))
    bases = (BaseModel, wire.Wire, Request)
    yield from (each for each in dict.fromkeys(named) if issubclass(each, BaseModel) and each not in bases)


def descriptions(model: type[BaseModel]) -> Iterator[tuple[str, str]]:
    """Pydantic can read these too, but at a cost to every start of the server."""
    (definition,) = ast.parse(inspect.getsource(model)).body
    assert isinstance(definition, ast.ClassDef)
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, " ".join(text.split())


def fields(model: type[BaseModel]) -> Iterator[tuple[str, Any, str]]:
    """Each field's name, type and description. The server sends every field; a client may leave out a default."""
    described: dict[str, str] = {}
    for base in reversed(model.__mro__):
        if issubclass(base, BaseModel) and base is not BaseModel:
            described |= descriptions(base)
    for name, field in model.model_fields.items():
        optional = issubclass(model, commands.Params) and not field.is_required()
        yield name + "?" * optional, field.annotation, described.get(name, "")


def typescript() -> Iterator[str]:
    yield f"// {HEADING}"
    for model in models():
        yield ""
        yield from [f"/** {model.__doc__} */"] if model.__doc__ else []
        if not model.model_fields:
            yield f"export type {model.__name__} = Record<string, never>;"
            continue
        yield f"export interface {model.__name__} {{"
        for name, shape, description in fields(model):
            yield from [f"  /** {description} */"] if description else []
            yield f"  {name}: {TYPESCRIPT.name(shape)};"
        yield "}"
    yield "\nexport interface Commands {"
    for command, (params, result) in commands.COMMANDS.items():
        yield f'  "{command}": {{ params: {params.__name__}; result: {result.__name__} }};'
    yield "}\n\nexport interface Notifications {"
    yield from (f'  "{method}": {model.__name__};' for method, model in commands.NOTIFICATIONS.items())
    yield "}"


def lua() -> Iterator[str]:
    yield f"-- {HEADING}\n---@meta"
    for model in models():
        yield ""
        yield from [f"--- {model.__doc__}"] if model.__doc__ else []
        yield f"---@class fanlane.{model.__name__}"
        for name, shape, description in fields(model):
            yield f"---@field {name} {LUA.name(shape)} {description}".rstrip()
    yield "\n---@alias fanlane.Command"
    for command, (params, result) in commands.COMMANDS.items():
        yield f'---| "{command}" # fanlane.{params.__name__} -> fanlane.{result.__name__}'
    yield "\n---@alias fanlane.Notification"
    yield from (f'---| "{method}" # fanlane.{model.__name__}' for method, model in commands.NOTIFICATIONS.items())


def generated() -> dict[Path, str]:
    return {
        CHECKOUT / "editors/vscode/src/protocol.ts": "\n".join(typescript()) + "\n",
        CHECKOUT / "editors/neovim/lua/fanlane/protocol.lua": "\n".join(lua()) + "\n",
        CHECKOUT / "docs/config.schema.json": json.dumps(Config.model_json_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
