"""Which of this machine's own files a sandbox with no image is shown."""

import os
from collections.abc import Iterable
from pathlib import Path

HOST = Path("/")
NIXOS_PROGRAMS = "/run/current-system/sw/bin"
SETUID_PROGRAMS = "/run/wrappers/bin"
"""Where NixOS has the newuidmap that Podman needs. It must come before the plain copy beside Podman."""
PROGRAM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/local/sbin", "/usr/sbin", "/sbin", NIXOS_PROGRAMS)
"""Where the system's programs are, whatever the PATH says."""

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32")
# Patterns of what the programs of /usr need from /etc. None of it is secret: /etc/ssl/private is not here.
_ETC = (
    *("alternatives", "ld.so.cache", "localtime", "os-release", "debian_version", "protocols", "services"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted", "crypto-policies"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf"),
    *("mime.types", "fonts", "terminfo", "java", "java-*", "groovy", "python3*/sitecustomize.py"),
    # Not Maven's settings.xml, which is where the passwords of its servers go.
    *("maven/m2.conf", "maven/logging", "maven/toolchains.xml", "maven/settings-debian.xml"),
    # Not the settings of PHP's web servers, nor R's files for the site, for the same reason.
    *("php/*/cli", "php/*/mods-available", "php/php.ini", "php/conf.d", "php.ini", "php.d"),
    *("R/Renviron", "R/ldpaths", "R/Makeconf", "R/javaconf"),
)
# All but the store are links into it.
_NIXOS = ("nix/store", "run/current-system", "etc/static", "etc/profiles/per-user/*")


def is_nixos() -> bool:
    return (HOST / "etc/NIXOS").exists() and os.path.lexists(HOST / "run/current-system")


def shown() -> Iterable[Path]:
    """Paths below `HOST`. Those that are not there are to be passed over."""
    for pattern in (*_SYSTEM, *(f"etc/{each}" for each in _ETC), *(_NIXOS if is_nixos() else ())):
        yield from HOST.glob(pattern) if "*" in pattern else [HOST / pattern]
