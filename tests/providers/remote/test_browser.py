"""A browser lane in an image that has the parts, on another machine, with which no folder is shared."""

import io
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.providers.remote import image
from tests.providers.remote.far_vm import far_vm
from tests.providers.remote.jobs import configure, table
from tests.support.browser import give_browser
from tests.support.probing import probing

NAME = "localhost/fanlane-browser-test"
DATA = ("/usr/lib/chromium", "/usr/share/X11/xkb", "/usr/share/fonts/truetype/dejavu", "/etc/fonts/fonts.conf")
LOOK = """require("http").createServer((_, reply) => reply.end("mine")).listen(8000);
const { chromium } = require(`${process.env.FANLANE_BROWSER_MODULES}/playwright-core`);
chromium.connectOverCDP(process.env.FANLANE_BROWSER_CDP).then(async (browser) => {
  const [page] = browser.contexts()[0].pages();
  await page.goto("http://localhost:8000/");
  require("fs").writeFileSync("seen", await page.textContent("body"));
  process.exit();
});
"""


def with_the_parts(node):
    """The tests' image with this machine's Chromium, Xvnc and certutil, and with what they load."""
    loaded = [*Path("/usr/lib").glob("*/libsoftokn3.so"), *Path("/usr/lib").glob("*/libfreebl*3.so")]
    programs = ("/usr/lib/chromium/chromium", node / "bin/node", *loaded)
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    loaded += {Path("/usr", path) for path in re.findall(r"=> (?:/usr)?/(lib\S+)", linked)}
    data = io.BytesIO(image.archive(more=("Xvnc", "xkbcomp", "certutil")))
    with tarfile.open(fileobj=data, mode="a", dereference=True) as tar:
        for path in {*map(str, loaded), *DATA} - {f"/{name}" for name in tar.getnames()}:
            tar.add(path)
        for path in (node / "bin/node", *node.glob("lib/*.so.*")):
            tar.add(path)
        for name, target in (("chromium", "/usr/lib/chromium/chromium"), ("node", str(node / "bin/node"))):
            link = tarfile.TarInfo(f"usr/bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
    return data.getvalue()


@pytest.fixture(scope="module")
def browser_image(store, tools):
    subprocess.run(
        ["podman", "import", "-", NAME], input=with_the_parts(tools / "node"), env=os.environ | store, check=True
    )
    return NAME


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("kind", ["podman-ssh"])
def test_an_image_brings_its_own_browser(user, store, kind, far, browser_image):
    user.commit({"look.cjs": LOOK})
    give_browser(user)
    configure(user, store, kind, far.options)
    user.run("node look.cjs", options=("--browser", "--image", browser_image))
    assert user.hunk("mine")["path"] == "seen"
    assert "on a copy of the project, with no shared folder" in " ".join(user.fanlane("authority", "last", "A").split())


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_a_browser_in_a_vm_that_shares_no_folder(user, store, browser_image, tools, tmp_path_factory):
    user.env |= store
    with far_vm(tools, tmp_path_factory.mktemp("vm")) as options, probing(user, table("podman-ssh", options)) as probe:
        probe.run_slowly("--provider", "far", "--image", browser_image)
        card = probe.check("A")
    assert "on a copy of the project, with no shared folder" in card
    assert "browser's sandbox on" in card
