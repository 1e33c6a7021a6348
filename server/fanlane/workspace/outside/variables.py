"""The user's variables that a sandbox gets."""

import re
from collections.abc import Mapping

from fanlane.ecosystems.tools import named_variables
from fanlane.screening.secret_files import holds_secret

# An option's value is rarely quoted, as in `-Dhttps.proxyPassword=...`, so its name has to tell.
_LOGIN = re.compile(r"(pass(word|wd|phrase)?|secret|token|key|credentials?|auth)\w*[=:]|://[^/\s]*@", re.IGNORECASE)


def shared_variables(environ: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in named_variables(environ)
        if not _LOGIN.search(value) and not holds_secret(name, value.encode(errors="replace"))
    }
