"""Whether a file that nobody asked for by name must stay out of a sandbox.

It is stricter than the flag on a hunk, because nobody reads the file first: any password counts, not only a random one.
"""

import codecs
import re

from fanlane.model.secrets import MADE_UP, has_secret

_SETTINGS = r"(?:json|ya?ml|toml|ini|cfg|conf|xml|properties|txt|env)"
_SECRET_PATH = re.compile(
    rf"""(?:\A|/)(?:
        \.env(?:rc)?(?:[._-][^/]*)? | [^/]*\.env | \.dev\.vars | \.flaskenv
        | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|ovpn|tfvars|tfstate(?:\.backup)?|secrets?)
        | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?
        | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|my\.cnf) | kubeconfig
        | (?:[^/]*[._-])?(?:secrets?|credentials?)(?:[._-][^/]*)?\.{_SETTINGS} | secrets? | credentials
        | service[_-]?account[^/]*\.json | local\.properties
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
