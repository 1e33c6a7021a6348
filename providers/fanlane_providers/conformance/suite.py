"""Runs the checks, each within a deadline that follows the backend's pace, and removes what they made."""

import asyncio
import contextlib
import os
import secrets
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from fanlane_providers.api import ChangesLost, Provider, ProviderError
from fanlane_providers.common.records import remove_tree
from fanlane_providers.conformance import capabilities, containment, function, network, robustness
from fanlane_providers.conformance.results import Result, remember
from fanlane_providers.conformance.trial import CANARY, Failed, Subject, Trial, Unsupported

# The first start may have to convert and ship an image.
_FIRST_START_SECONDS = 1800
_LONGEST_DETAIL = 400


@dataclass(frozen=True)
class ConformanceCheck:
    group: str
    run: Callable[[Trial], Awaitable[None]]

    @property
    def name(self) -> str:
        return self.run.__name__.replace("_", "-")

    @property
    def claim(self) -> str:
        return (self.run.__doc__ or "").partition("\n")[0]


CHECKS = (
    *(ConformanceCheck("function", run) for run in function.CHECKS),
    *(ConformanceCheck("containment", run) for run in (*containment.CHECKS, *network.CHECKS)),
    *(ConformanceCheck("robustness", run) for run in robustness.CHECKS),
    *(ConformanceCheck("capability", run) for run in capabilities.CHECKS),
)


async def verify(
    provider: Provider,
    folder: Path,
    image: str | None = None,
    *,
    only: Collection[str] | None = None,
    report: Callable[[Result], None] = lambda _: None,
) -> tuple[Result, ...]:
    """Runs every check, or `only` those named, and tells `report` of each as it ends. A whole run is remembered.

    `folder` is the one that the provider was loaded with. Raises ProviderError if the provider is unusable.
    """
    if unknown := set(only or ()) - {check.name for check in CHECKS}:
        raise ProviderError(f"there is no check {min(unknown)!r}. Choose from: {', '.join(c.name for c in CHECKS)}.")
    probe = await provider.probe()
    if not probe.usable:
        raise ProviderError(f"{provider.name} cannot be used: {probe.reason}")
    if probe.needs_image and not image:
        raise ProviderError(f"{provider.name} runs only images. Name one to run the checks in.")
    trials = folder.absolute() / "conformance"
    subject = Subject(provider, probe, image, trials / f"verify-{os.getpid()}-{secrets.token_hex(3)}")
    try:
        trials.mkdir(mode=0o700, parents=True, exist_ok=True)
        for abandoned in trials.glob("verify-[0-9]*-*"):
            if not psutil.pid_exists(int(abandoned.name.split("-")[1])):
                await _clear(provider, abandoned)
        try:
            with _canary():
                results = await _run_all(subject, [c for c in CHECKS if only is None or c.name in only], report)
        finally:
            await _clear(provider, subject.folder)
        if only is None:
            remember(folder, probe, results)
    except OSError as error:
        raise ProviderError(f"cannot use {trials}: {error}. Make it writable, or free some space.") from error
    return results


async def _run_all(
    subject: Subject, checks: list[ConformanceCheck], report: Callable[[Result], None]
) -> tuple[Result, ...]:
    async with Trial(subject, "common") as first:
        try:
            async with asyncio.timeout(_FIRST_START_SECONDS):
                began = time.monotonic()
                common = None if subject.probe.modules_only else await first.furnished()
                if common:
                    await first.sh(common.sandbox, ":")
        except (Failed, TimeoutError) as error:
            why = _line(str(error)) or "it did not answer"
            raise ProviderError(f"{subject.provider.name} cannot run a shell: {why}") from None
        subject = replace(subject, pace=time.monotonic() - began)
        # A backend that is slow to start is short of CPU, and gains nothing from company.
        places = asyncio.Semaphore(3 if subject.pace < 3 else 1)

        async def run(check: ConformanceCheck) -> Result:
            async with places:
                result = await _run(check, Trial(subject, check.name, common))
            report(result)
            return result

        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run(check)) for check in checks]
    return tuple(task.result() for task in tasks)


async def _run(check: ConformanceCheck, trial: Trial) -> Result:
    try:
        async with trial, asyncio.timeout(trial.subject.patience):
            if trial.subject.probe.modules_only:
                from fanlane_providers.conformance.wasi import in_place_of

                await in_place_of(check.run, trial)
            else:
                await check.run(trial)
    except Unsupported as lack:
        return Result(check.name, "unsupported", _line(str(lack)))
    except TimeoutError:
        return Result(check.name, "failed", f"it did not end within {trial.subject.patience:.0f} s")
    except (Failed, ProviderError) as error:
        return Result(check.name, "failed", _line(str(error)))
    # A provider may be anyone's, and its fault in one check must not hide the others.
    except Exception as error:
        return Result(check.name, "failed", _line(repr(error)))
    return Result(check.name, "passed", check.claim)


def _line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text.strip()[:_LONGEST_DETAIL])


async def _clear(provider: Provider, folder: Path) -> None:
    for trial in folder.glob("*"):
        for name in await provider.list(f"{folder.name}-{trial.name}"):
            with contextlib.suppress(ChangesLost):
                await provider.destroy(name)
    await asyncio.to_thread(remove_tree, str(folder))


@contextlib.contextmanager
def _canary() -> Iterator[None]:
    os.environ[CANARY] = "of the host"
    try:
        yield
    finally:
        os.environ.pop(CANARY, None)
