"""A browser lane that tries its own servers, a shop and a forged site, wherever it runs."""

import json
from contextlib import contextmanager
from pathlib import Path

from tests.support.browser import give_browser
from tests.support.sites import site
from tests.support.tls import make_certificates

SHOP = """<title>The shop</title><h1>shop</h1><script>document.cookie = "visit=1; max-age=3600"</script>
<form method="post"><input name="email"><input name="password" type="password"><button>Log in</button></form>"""


class Probing:
    """A project with probe.cjs, a shop, and a site whose certificate is from an authority that nobody trusts."""

    def __init__(self, user, forged):
        self.user, self.forged = user, forged

    def run(self, *options):
        hosts = ("--allow-host", "shop.test", "--allow-host", "forged.test")
        return self.user.fanlane("run", "look", "--command", "node probe.cjs", "--browser", *hosts, *options)

    def run_slowly(self, *options):
        """For an emulated machine, which takes longer than a command of the tests may."""
        self.run(*options, "--detach")
        (lane,) = self.user.wait_for(lambda lanes: lanes[0]["state"] in ("done", "failed"), seconds=1500)["lanes"]
        assert lane["state"] == "done", lane["reason"]

    def check(self, lane):
        """Returns the lane's card."""
        (hunk,) = self.user.hunks(lane)
        assert json.loads(hunk["new_text"]) == {
            "cookies": 0,
            "http://localhost:8000/": "mine",
            "https://localhost:8443/": "ERR_CERT_AUTHORITY_INVALID",
            "https://forged.test/": 502,
            "https://shop.test/": "shop",
            "kept": 1,
        }
        assert self.forged.requests == []
        (log,) = self.user.state.glob(f"runs/*/lanes/{lane}/network.jsonl")
        assert {json.loads(line)["host"] for line in log.read_text().splitlines()} == {"shop.test", "forged.test"}
        assert not list(self.user.state.rglob("Cookies"))
        return " ".join(self.user.fanlane("authority", "last", lane).split())


@contextmanager
def probing(user, providers=""):
    """`providers` is more of the user's configuration."""
    give_browser(user)
    trusted = make_certificates(user.root / "trusted", ["shop.test"])
    stranger = make_certificates(user.project / "stranger", ["forged.test", "localhost"])
    user.commit({"probe.cjs": Path(__file__).with_name("probe.cjs").read_bytes()})
    with site(trusted, {"/": SHOP}) as shop, site(stranger, {"/": "<h1>forged</h1>"}) as forged:
        routes = f'"shop.test" = "{shop.route}"\n"forged.test" = "{forged.route}"'
        user.configure(f'{providers}\n[network]\nca_file = "{trusted.ca}"\n[network.routes]\n{routes}')
        yield Probing(user, forged)
