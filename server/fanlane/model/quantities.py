"""Durations, sizes and shares as people type them."""

import math
import re

from fanlane.model.errors import UsageError
from fanlane.model.text import one_line

_NUMBER = r"(\d{1,12}(?:\.\d+)?|\.\d+)"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LONGEST_TIME = 7 * 86400
SMALLEST_SIZE = 16 << 20


def seconds(text: str) -> float:
    """`90s`, `30m`, `1h30m`. A bare number is seconds."""
    plain = text.strip().lower().replace(" ", "")
    plain += "s" if re.fullmatch(_NUMBER, plain) else ""
    part = rf"{_NUMBER}(s(?:ecs?)?|m(?:ins?)?|h|d)"
    total = sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(part, plain))
    if not re.fullmatch(f"(?:{part})+", plain) or not 0 < total <= LONGEST_TIME:
        raise UsageError(f"'{one_line(text, 40)}' is not a time limit. Write it like 90s, 30m or 1h30m, up to 7d.")
    return total


def size(text: str) -> int:
    """`512M`, `4G`, `1.5GiB`. Units are powers of 1024."""
    found = re.fullmatch(rf"{_NUMBER} *(?:([kmgt])i?)?b?", text.strip().lower())
    count = int(float(found[1]) * 1024 ** " kmgt".index(found[2] or " ")) if found else 0
    if not SMALLEST_SIZE <= count < 1 << 50:
        raise UsageError(f"'{one_line(text, 40)}' is not a size. Write it like 512M or 4G, from 16M up.")
    return count


def dollars(usd: float) -> float:
    if not (math.isfinite(usd) and usd > 0):
        raise UsageError(f"{usd:g} is not a budget. Give an amount of US dollars above 0, like 2.50.")
    return usd


def amount(text: str) -> float:
    """`10`, `$2.50`, `2.50 USD`."""
    try:
        return float(text.strip().lower().removesuffix("usd").strip("$ "))
    except ValueError:
        problem = f"'{one_line(text, 40)}' is not a budget. Give an amount of US dollars above 0, like 2.50."
        raise UsageError(problem) from None


def shares(text: str) -> dict[str, float]:
    """`frontier=50,fast=50`. The numbers are weights, so they need not add up to 100."""
    found = [re.fullmatch(rf"\s*([^=\s]+)\s*=\s*{_NUMBER}\s*%?\s*", part) for part in text.split(",")]
    weights = {part[1]: float(part[2]) for part in found if part}
    if len(weights) != len(found) or not any(weights.values()):
        raise UsageError(f"'{one_line(text, 60)}' is not a mix. Name each tier once, like frontier=50,fast=50.")
    return weights


def apportion(weights: dict[str, float], total: int) -> dict[str, int]:
    """Whole numbers that add up to `total`, by largest remainder. A tie goes to the one named first."""
    exact = {name: total * weight / sum(weights.values()) for name, weight in weights.items()}
    counts = {name: int(share) for name, share in exact.items()}
    for name in sorted(exact, key=lambda name: counts[name] - exact[name])[: total - sum(counts.values())]:
        counts[name] += 1
    return counts
