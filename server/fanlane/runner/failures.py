"""Words an exception as the reason for a lane's failure."""

import traceback
from pathlib import Path

from fanlane.model.errors import FanlaneError
from fanlane.runner.installation import REPLACED, is_replaced, with_cause
from fanlane_providers.api import ProviderError


def explain(error: BaseException, log: Path) -> str:
    if isinstance(error, FanlaneError | ProviderError | OSError):
        return with_cause(str(error))
    if is_replaced():
        return REPLACED
    try:
        with log.open("a") as file:
            traceback.print_exception(error, file=file)
    except OSError:
        return f"fanlane met a bug ({error!r}). Please report it"
    return f"fanlane met a bug ({error!r}). Please report {log}"
