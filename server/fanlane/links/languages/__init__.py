"""The languages whose hunks are linked. Each is one `Language`."""

import posixpath

from fanlane.links.language import Language
from fanlane.links.languages.c import CPP, C
from fanlane.links.languages.go import GO
from fanlane.links.languages.java import JAVA
from fanlane.links.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from fanlane.links.languages.python import PYTHON
from fanlane.links.languages.rust import RUST

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST, JAVA, C, CPP)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])
