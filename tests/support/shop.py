"""A site that a run with a browser may reach as shop.test."""

from contextlib import contextmanager

from tests.support.browser import give_browser
from tests.support.sites import site
from tests.support.tls import make_certificates

ORDER = "curl -s https://shop.test/order -d item="


@contextmanager
def shop(user, folder, more=""):
    """Gives the list of the requests that it has received. `more` is for the configuration's [network]."""
    certificates = make_certificates(folder / "tls", ("shop.test",))
    give_browser(user)
    with site(certificates, {}) as server:
        network = f'allow = ["shop.test"]\nca_file = "{certificates.ca}"\nroutes."shop.test" = "{server.route}"'
        user.configure(f"[network]\n{network}\n{more}")
        yield server.requests
