"""What each named network setting grants."""

from collections.abc import Mapping

from fanlane.broker.registries import Grants, read_registries
from fanlane.model.network import Preset

GITHUB = (
    "github.com",
    "api.github.com",
    "codeload.github.com",
    "raw.githubusercontent.com",
    "objects.githubusercontent.com",
    "release-assets.githubusercontent.com",
)


def grants(preset: Preset, environ: Mapping[str, str]) -> Grants:
    """A model's hosts are not among them: they come with its credential. `registries` blocks, for about a second."""
    match preset:
        case "none" | "model":
            return Grants()
        case "github":
            return Grants(GITHUB)
        case "registries":
            return read_registries(environ)
