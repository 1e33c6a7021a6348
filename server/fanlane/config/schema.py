"""What a configuration file may hold. Every key is optional."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from fanlane.model import network, quantities
from fanlane.model.errors import UsageError
from fanlane.model.network import Preset
from fanlane.model.preview import MOST_PAGES, checked_page


def _checked[T, R](check: Callable[[T], R]) -> Callable[[T], R]:
    def validate(value: T) -> R:
        try:
            return check(value)
        except UsageError as error:
            raise ValueError(str(error)) from None

    return validate


def _matching(pattern: str, wanted: str) -> AfterValidator:
    def validate(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"It must be {wanted}.")
        return text

    return AfterValidator(validate)


def _from_text[R](parse: Callable[[str], R]) -> BeforeValidator:
    return BeforeValidator(_checked(lambda value: parse(str(value))), json_schema_input_type=str)


Text = Annotated[str, _matching(r"[^\0]*\S[^\0]*", "some text, with no NUL character")]
Name = Annotated[str, _matching(r"[A-Za-z0-9][A-Za-z0-9_.-]*", "a name of letters, digits, dots and dashes")]
Variable = Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "the name of an environment variable, not its value")]
Host = Annotated[str, AfterValidator(_checked(network.check_host))]
Page = Annotated[str, AfterValidator(_checked(checked_page))]
Port = Annotated[int, AfterValidator(_checked(network.check_port))]
Seconds = Annotated[float, _from_text(quantities.seconds)]
Size = Annotated[int, _from_text(quantities.size)]
Dollars = Annotated[float, AfterValidator(_checked(quantities.dollars))]
Count = Annotated[int, Field(gt=0)]
Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ConfigTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class KeyringEntry(ConfigTable):
    service: Text
    user: Text


class CredentialTable(ConfigTable):
    """What is left out of a built-in credential's table keeps its built-in value."""

    env: Variable | None = None
    hosts: list[Host] | None = Field(None, min_length=1)
    paths: list[Annotated[str, AfterValidator(_checked(network.check_path))]] | None = None
    command: Text | None = None
    keyring: KeyringEntry | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.command and self.keyring:
            raise ValueError("A key comes from `command` or from `keyring`. Remove one of them.")
        return self


class NetworkTable(ConfigTable):
    preset: Preset | None = None
    allow: list[Host] = []
    ports: list[Port] = []
    web_search: bool = False
    ca_file: Text | None = None
    proxy: Annotated[str, AfterValidator(_checked(network.check_proxy))] | None = None
    routes: dict[str, str] = {}

    @field_validator("routes")
    @classmethod
    def _routes(cls, routes: dict[str, str]) -> dict[str, str]:
        return dict(_checked(partial(network.check_route, host))(target) for host, target in routes.items())


class AgentTable(ConfigTable):
    """Without `acp` or `command`, it adjusts the built-in agent of the same name."""

    acp: list[Text] | None = Field(None, min_length=1)
    command: Text | None = None
    credentials: list[Name] | None = None
    hosts: list[Host] = []
    env: dict[Variable, str] = {}
    model_args: list[str] | None = None

    @model_validator(mode="after")
    def _one_program(self) -> Self:
        if self.acp and self.command:
            raise ValueError("An agent has `acp` or `command`. Remove one of them.")
        return self


class ProviderTable(ConfigTable):
    """Its other keys are the provider's own."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    kind: Name | None = None
    image: Text | None = None


class PriceTable(ConfigTable):
    input: Rate
    output: Rate
    cached: Rate | None = None
    cache_write: Rate | None = None


class TemplateTable(ConfigTable):
    agents: list[Text] = []
    commands: list[Text] = []
    count: Count | None = None
    mix: Text | None = None
    check: Text | None = None
    preview: Text | Literal[False] | None = None
    pages: list[Page] = Field([], max_length=MOST_PAGES)
    providers: list[Name] = []
    images: list[Text] = []
    network: Preset | None = None
    allow_hosts: list[Host] = []
    credentials: list[Name] = []
    browser: bool = False
    time_limit: Seconds | None = None
    memory: Size | None = None
    budget: Dollars | None = None
    total_budget: Dollars | None = None
    until_pass: bool = False
    retry: bool | None = None


class DelegateTable(ConfigTable):
    """What the user's own agent may start through `fanlane mcp`."""

    lanes: Count = 3
    runs_a_day: Annotated[int, Field(ge=0)] = 10
    budget: Dollars | Literal[False] = 5.0
    agents: list[Text] = []


class Config(ConfigTable):
    provider: Name = "auto"
    image: Text | None = None
    lanes: list[Text] = []
    check: Text | Literal[False] | None = None
    cross_tests: bool = True
    check_mixes: bool = True
    preamble: Text | bool = True
    referee: Text | None = None
    referee_budget: Dollars | None = None
    setup: Text | None = None
    preview: Text | Literal[False] | None = None
    pages: list[Page] = Field([], max_length=MOST_PAGES)
    include: list[Text] = []
    mounts: list[Text] = []
    time_limit: Seconds = 1800.0
    memory: Size = 4 << 30
    disk: Size = 20 << 30
    processes: Count = 2048
    cpus: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    budget: Dollars | None = None
    total_budget: Dollars | None = None
    retry: bool = False
    parallel: Count | None = None
    ask: bool = False
    direct: bool = False
    """Read only so that the user can be told that it has no effect."""
    network: NetworkTable = Field(default_factory=NetworkTable)
    delegate: DelegateTable = Field(default_factory=DelegateTable)
    credentials: dict[Name, CredentialTable] = {}
    agents: dict[Name, AgentTable] = {}
    providers: dict[Name, ProviderTable] = {}
    tiers: dict[Name, list[Text]] = {}
    templates: dict[Name, TemplateTable] = {}
    prices: dict[str, PriceTable] = {}
