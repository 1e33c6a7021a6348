"""What tokens cost: the user's own price for a model, or else the list price from genai-prices."""

import contextlib
from collections.abc import Mapping
from typing import TYPE_CHECKING

from fanlane.model.network import Price

if TYPE_CHECKING:
    from genai_prices import Usage as Counts


def cost_of(
    counts: "Counts", models: tuple[str, ...], host: str, tier: Mapping[str, str], own: Mapping[str, Price]
) -> float | None:
    """In USD. `models` are the names that one model went by, the most exact first."""
    from genai_prices import calc_price

    for model in models:
        if price := own.get(model):
            cached, written = int(counts.cache_read_tokens), int(counts.output_tokens)
            cached_price = price.input if price.cached is None else price.cached
            fresh = int(counts.input_tokens) - cached
            return (fresh * price.input + cached * cached_price + written * price.output) / 1e6
    for model in filter(None, models):
        # A gateway's host says nothing, but the model's name still may.
        for url in (f"https://{host}/", None):
            with contextlib.suppress(LookupError, ValueError):
                return float(calc_price(counts, model, provider_api_url=url, price_context=tier).total_price)
    return None
