"""What tokens cost: the user's own price for a model, or else the list price from genai-prices."""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from fanlane.model.network import Price

if TYPE_CHECKING:
    from genai_prices import Usage as Counts

_VENDORS = ("anthropic", "openai", "google")
_NOT_OF_FAMILY = frozenset(("latest", "preview"))


@dataclass(frozen=True)
class Cost:
    dollars: float
    is_estimate: bool = False


def cost_of(
    counts: "Counts", models: tuple[str, ...], host: str, tier: Mapping[str, str], own: Mapping[str, Price]
) -> Cost | None:
    """`models` are the names that one model went by, the most exact first."""
    from genai_prices import calc_price

    for model in models:
        if price := own.get(model):
            return Cost(_at_own_price(counts, price))
    # A gateway's host says nothing, but the model's name still may, without the gateway's prefix.
    names = dict.fromkeys(name for model in models for name in (model, model.rpartition("/")[2]) if name)
    for model in names:
        for url in (f"https://{host}/", None):
            with contextlib.suppress(LookupError, ValueError):
                return Cost(float(calc_price(counts, model, provider_api_url=url, price_context=tier).total_price))
    for vendor, model in filter(None, map(_newest_of_family, names)):
        with contextlib.suppress(LookupError, ValueError):
            return Cost(float(calc_price(counts, model, provider_id=vendor, price_context=tier).total_price), True)
    return None


def _at_own_price(counts: "Counts", price: Price) -> float:
    cached, stored = int(counts.cache_read_tokens), int(counts.cache_write_tokens)
    parts = (
        (int(counts.input_tokens) - cached - stored, price.input),
        (cached, price.cached),
        (stored, price.cache_write),
        (int(counts.output_tokens), price.output),
    )
    return sum(tokens * (price.input if rate is None else rate) for tokens, rate in parts) / 1e6


@lru_cache(maxsize=64)
def _newest_of_family(model: str) -> tuple[str, str] | None:
    """Agents move to a new model before the price list has it. Returns a vendor, and one of its models."""
    from genai_prices.data_snapshot import get_snapshot

    providers, family = (each for each in get_snapshot().providers if each.id in _VENDORS), _family(model)
    kin = [(provider.id, each.id) for provider in providers for each in provider.models if _family(each.id) == family]
    return max(kin, key=lambda pair: _version(pair[1]), default=None)


def _family(model: str) -> list[str]:
    """`claude-opus-5-1` and `claude-3-opus-latest` are of one family."""
    return [word for word in re.findall("[a-z]+", model.lower()) if word not in _NOT_OF_FAMILY]


def _version(model: str) -> list[int]:
    """Longer numbers are dates."""
    return [int(number) for number in re.findall(r"(?<!\d)\d{1,2}(?!\d)", model)[:2]]
