"""What the extension downloads to install its server, all from this machine."""

import os
import platform
import sys
import tarfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.support.newcomer import Files, serving


@contextmanager
def mirrors(user):
    """Changes `user.env`. Yields the path of uv's archive."""
    tools, name = Path(os.environ["FANLANE_DEV_TOOLS"]), f"uv-{platform.machine()}-unknown-linux-musl"
    archive = user.root / f"uv-releases/{name}.tar.gz"
    archive.parent.mkdir()
    with tarfile.open(archive, "w:gz", compresslevel=0) as packing:
        packing.add(tools / "uv/bin/uv", f"{name}/uv")
    with serving(partial(Files, directory=archive.parent)) as address:
        user.env |= {
            "PATH": f"{user.env['PATH']}:{sys.base_prefix}/bin",
            "UV_DOWNLOAD_URL": address,
            "UV_FIND_LINKS": str(tools / "wheels"),
            "UV_OFFLINE": "1",
        }
        yield archive
