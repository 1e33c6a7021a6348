"""Whether a file that nobody asked for by name must stay out of a sandbox.

It is stricter than the flag on a hunk, because nobody reads the file first: any password counts, not only a random one.
"""

import codecs
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fanlane.ecosystems.file_kinds import HANDWRITTEN_NAME, SOURCES, ending_of
from fanlane.fs.copy import read_content
from fanlane.fs.paths import basename
from fanlane.model.secrets import MADE_UP, has_secret

_SETTINGS = r"(?:json|ya?ml|toml|ini|cfg|conf|xml|properties|txt|env)"
_SECRET_PATH = re.compile(
    rf"""(?:\A|/)(?:
        \.env(?:rc)?(?:[._-][^/]*)? | [^/]*\.env | \.dev\.vars | \.flaskenv
        | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|ovpn|tfvars|tfstate(?:\.backup)?|secrets?)
        | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?
        | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|my\.cnf) | kubeconfig
        | (?:[^/]*[._-])?(?:secrets?|credentials?)(?:[._-][^/]*)?\.{_SETTINGS} | secrets? | credentials
        | service[_-]?account[^/]*\.json | \.docker/config\.json | local\.properties
        | local[._-]?(?:settings|config)\.\w+ | [^/]*(?:settings|config)[._-]local\.\w+ | settings/local\.py
        | \.(?:ssh|aws|gnupg|kube)/.*
    )\Z""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_TEMPLATES = (".example", ".sample", ".template", ".dist")

# Matched against lower-cased bytes, from the end of the name on, which is far quicker than trying every word.
_ASSIGNMENT = re.compile(
    rb"""(pass(?:word|wd|phrase)|(?:db|smtp|mail|admin)_pass|secret|token|(?:api|access|secret|private|auth|signing)[_-]?key)"""
    rb"""(?:["']?\]?[ \t]{0,40}+(?::[ ]?(?:str|string)[ ]?=|:=|=>|[:=])[ \t]{0,40}+|[ \t]{1,40}+(?="))"""
    rb"""(?:b?(["'`])([!#-&(-_a-~]{6,256}+)\2|([\w+/=!@%^-]{6,256}+)[ \t\r]{0,40}+$)""",
    re.MULTILINE,
)
_NAME_START = re.compile(r"[\w.-]*\Z")
_CONSTANT = re.compile(r"(?:\A|\n)[ \t]*(?:#define |(?:export )?(?:const |var |let )?)[A-Z\d_]+\Z")
_VARIABLE = re.compile(r"(?:\A|\s)[A-Z\d_]+=\Z")
_URL_PASSWORD = re.compile(rb"(?:://[\w.%-]{1,64}|rediss?://):([\w%!*+=~^.-]{6,128})@\w")
# Paths, dotted names, colours, templates, calls and patterns: what code gives to a name such as `token`.
_CODE = re.compile(r"\A[#$./<%@-]|://|[(\[{\\]\S*[)\]}]|\A[A-Za-z_][\w-]*(?:[./:][A-Za-z_][\w-]*)+\Z")
_NUMBERED = re.compile(r"[A-Za-z].*\d\Z|\d.*\d|\A\d")
_STRINGS = re.compile(rb"[\t\n\r -~]{20,}")

_TEMPLATE = re.compile(r"(?:\A|[/._-])(?:example|sample|template|dist|defaults)(?:\.[^/]*)?\Z", re.IGNORECASE)
_TEST = re.compile(r"(?:\A|[/._-])(?:tests?|specs?|conftest|testdata|fixtures?|mocks?)[/._-]|Tests?\.\w+\Z")
# Such as `credentials_form.xml` or `secret-schema.json`.
_ABOUT_SECRETS = re.compile(rf"(?:secrets?|credentials?)[_-](?!prod|stag|dev|local)[^/]*\.{_SETTINGS}\Z", re.IGNORECASE)
_NPM_LOGIN = re.compile(rb"(?:_auth\w*|_password)\s*=\s*(?![\"']?\$)\S|://[^/\s]*@")
_PUBLIC_PEM = re.compile(rb"-----BEGIN (?:CERTIFICATE|(?:RSA )?PUBLIC KEY)")
_LARGEST_READ, _MOST_BYTES, _MOST_FILES = 1 << 20, 4 << 20, 2000
_KEY_FILE_SIZES = range(100, 16 << 10)


def holds_secret(path: str, data: bytes) -> bool:
    if is_named_as_secret(path):
        return True
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    elif b"\0" in data[:8000]:
        data = b"\0".join(_STRINGS.findall(data))
    return _has_password(data) or has_secret(path, data.decode("latin-1"))


def is_named_as_secret(path: str) -> bool:
    return bool(_SECRET_PATH.search(path)) and not path.endswith(_TEMPLATES)


def untracked_secrets(root: Path, sizes: Mapping[str, int]) -> set[str]:
    """The secrets among files that git neither tracks nor ignores. Most are new work, so it takes strong evidence.

    In a folder without git every file is untracked, so only those likeliest to be settings are searched in full.
    Of the rest, each that has the size of a private key is searched for one.
    """
    found, read = set(), 0
    for count, path in enumerate(sorted(sizes, key=lambda path: (ending_of(path) in SOURCES, sizes[path], path))):
        is_named, is_small = _is_named(path), sizes[path] <= _LARGEST_READ
        read += sizes[path] * is_small
        if is_named and not is_small:
            found.add(path)
            continue
        in_full = is_named or (is_small and read <= _MOST_BYTES and count < _MOST_FILES)
        if in_full or (sizes[path] in _KEY_FILE_SIZES and ending_of(path) not in SOURCES):
            with suppress(OSError):
                content = read_content(root / path)
                is_suspect = stat.S_ISREG(content.mode) and (in_full or b"PRIVATE KEY" in content.data)
                if is_suspect and is_untracked_secret(path, content.data):
                    found.add(path)
    return found


def is_untracked_secret(path: str, data: bytes) -> bool:
    return _bears_out_name(path, data) if _is_named(path) else _reads_as_secret(path, data)


def _is_named(path: str) -> bool:
    return is_named_as_secret(path) and not _TEMPLATE.search(path)


def _bears_out_name(path: str, data: bytes) -> bool:
    if path.endswith(".npmrc"):
        return bool(_NPM_LOGIN.search(data))
    # A script may be called `secrets`, but `.envrc` is one too.
    is_script = data.startswith(b"#!") and not ending_of(path) and not basename(path).startswith(".")
    if (ending_of(path) in SOURCES or _ABOUT_SECRETS.search(path)) and not basename(path).startswith("."):
        return _has_password(data) or has_secret(path, data.decode("latin-1"))
    if is_script or _PUBLIC_PEM.search(data):
        return b"PRIVATE KEY" in data or has_secret(path, data.decode("latin-1"))
    return bool(data.strip())


def _reads_as_secret(path: str, data: bytes) -> bool:
    is_source = ending_of(path) in SOURCES
    # A test's made-up keys have the shape of real ones.
    if b"\0" in data[:8000] or (_TEST.search(path) and (is_source or b"PRIVATE KEY" not in data)):
        return False
    is_settings = not is_source and HANDWRITTEN_NAME.search(path) and not _TEMPLATE.search(path)
    return has_secret(path, data.decode("latin-1")) or bool(is_settings and _has_password(data))


def _has_password(data: bytes) -> bool:
    for match in _ASSIGNMENT.finditer(data.lower()):
        start, end = match.span(3 if match[2] else 4)
        line = max(match.start() - 80, 0)
        name, value = data[line : match.end(1)].decode("latin-1"), data[start:end].decode()
        # With no quotes, it is a value only in the shell's `NAME=value`. Elsewhere it is the name of another variable.
        if (match[2] or _VARIABLE.search(data[line:start].decode("latin-1"))) and _is_password(name, value):
            return True
    return any(_is_password("", match[1].decode()) for match in _URL_PASSWORD.finditer(data))


def _is_password(before: str, value: str) -> bool:
    """`before` is the text up to the end of the name that is given the value."""
    name = _letters(found[0]) if (found := _NAME_START.search(before)) else ""
    if MADE_UP.search(value) or _CODE.search(value) or _letters(value) in name:
        return False
    if _NUMBERED.search(value):
        return True
    # A plain word is a label or a translation, except in a constant: `PASSWORD = "swordfish"`.
    is_label = name.endswith("token") or re.search("pass|secret|key", value, re.IGNORECASE) or value.isupper()
    return bool(_CONSTANT.search(before)) and not is_label


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
