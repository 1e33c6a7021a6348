"""Checks a provider's table from the user's configuration."""

from collections.abc import Mapping

from fanlane_providers.api import Options, ProviderError

_WORDS: Mapping[type, str] = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list of strings",
}


def check_options(kind: str, options: Options, /, **known: type) -> None:
    """`known` gives each option's type: str, int, float, bool, or list for a list of strings."""
    for name, value in options.items():
        if name not in known:
            fix = f"Its options are: {', '.join(known)}" if known else "It has none, so remove it"
            raise ProviderError(f"the provider {kind} has no option {name!r}. {fix}.")
        if not _fits(value, known[name]):
            raise ProviderError(f"the option {name} of the provider {kind} is {value!r}. Give {_WORDS[known[name]]}.")


def _fits(value: object, wanted: type) -> bool:
    if isinstance(value, list):
        return wanted is list and all(_fits(each, str) for each in value)
    if isinstance(value, str) and "\0" in value:
        return False
    return type(value) is wanted or (wanted is float and type(value) is int)
