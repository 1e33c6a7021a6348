"""Builds a run's image at its first use, on a provider that keeps images of its own."""

import asyncio
import re
from collections import deque
from collections.abc import Callable

from fanlane.model.errors import FanlaneError
from fanlane.model.images import Recipe
from fanlane.model.lane import LaneSpec
from fanlane.model.run import Run
from fanlane.model.text import one_line, printable
from fanlane.store.store import Store
from fanlane_providers.api import Image, KeepingImages, Provider, ProviderError

TOOL_VARIABLES = ("RUSTUP_HOME", "JAVA_HOME", "GOROOT", "MAVEN_HOME", "GRADLE_HOME", "PYENV_ROOT", "DOTNET_ROOT")
"""Those of an image's that lanes get. Others, such as CARGO_HOME, would send writes to the read-only root."""


class Images:
    def __init__(self, store: Store, run: Run) -> None:
        self._store, self._run = store, run
        self._tasks: dict[tuple[str, str], asyncio.Task[Image]] = {}

    async def of(self, spec: LaneSpec, provider: Provider) -> Image | None:
        if not spec.image or not isinstance(provider, KeepingImages):
            return None
        if (key := (spec.provider, spec.image)) not in self._tasks:
            self._tasks[key] = asyncio.create_task(self._find(provider, spec.image))
        return await asyncio.shield(self._tasks[key])

    async def close(self) -> None:
        """Ends a build that no lane waits for any more."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _find(self, provider: KeepingImages, name: str) -> Image:
        runs, run = self._store.runs, self._run
        if found := await provider.find_image(name):
            return found
        log = self._store.home.run(run.id) / "image.log"

        def say(line: str) -> None:
            print(printable(line), file=file, flush=True)
            if step := re.match(r"STEP (\d{1,3})/(\d{1,3}):", line):
                runs.update(run.id, activity=f"building the lanes' image, step {step[1]} of {step[2]}")

        if not (recipe := run.facts.settings.recipes.get(name)):
            raise FanlaneError(f"Podman no longer has the image {name}. Build or pull it again")
        try:
            with log.open("a") as file:
                return await built(provider, name, recipe, say)
        except FanlaneError as error:
            raise FanlaneError(f"{error} The whole output is in {log}") from None
        finally:
            runs.update(run.id, activity="")


async def built(provider: KeepingImages, name: str, recipe: Recipe, say: Callable[[str], None]) -> Image:
    """Builds it, with the steps that Podman remembers taken as done."""
    last: deque[str] = deque(maxlen=2)

    def hear(line: str) -> None:
        last.extend([line] if line.strip() and not line.startswith(("STEP ", "--> ")) else [])
        say(line)

    try:
        await provider.build_image(name, recipe.text, hear)
        found = await provider.find_image(name)
    except ProviderError as error:
        said = f" It printed last: {one_line(' '.join(last), 200).rstrip('.')}." if last else ""
        raise FanlaneError(f"{error}{said}") from None
    if found is None:
        raise FanlaneError(f"The build of {name} broke off. Check that Podman has room on its disk, and try again.")
    return found
