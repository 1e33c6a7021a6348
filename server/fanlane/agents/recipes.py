"""Writes the Containerfile of an image with a project's toolchain and the pinned agents."""

import hashlib
from collections.abc import Collection, Iterable

from fanlane.agents.image import AGENTS_LABEL, LANE_IMAGE, PREFIX, TOOLS_STEP, install_step
from fanlane.model.images import Recipe

# They share their lower layers.
PLAIN_BASE, PYTHON_BASE = "buildpack-deps:bookworm", "python:{}-bookworm"
_NODE, _GO, _RUST = "node:22-bookworm", "golang:1-bookworm", "rust:1-bookworm"
_NODE_PROGRAMS = f"{PREFIX}-node/bin"
_LANGUAGES = {
    "Go": ("COPY --from={go} /usr/local/go /usr/local/go", "ENV PATH=$PATH:/usr/local/go/bin"),
    "Rust": (
        "COPY --from={rust} /usr/local/cargo /usr/local/cargo",
        "COPY --from={rust} /usr/local/rustup /usr/local/rustup",
        "ENV RUSTUP_HOME=/usr/local/rustup PATH=$PATH:/usr/local/cargo/bin",
    ),
    "Java": ("RUN apt-get update && apt-get install -y --no-install-recommends default-jdk-headless maven",),
    "C and C++": (
        "RUN command -v cmake || (apt-get update && apt-get install -y --no-install-recommends cmake meson)",
    ),
}


def qualified(image: str) -> str:
    """A short name as Docker reads it. Podman would ask which registry is meant."""
    first, slash, _ = image.partition("/")
    if slash and (first == "localhost" or "." in first or ":" in first):
        return image
    return f"docker.io/{'' if slash else 'library/'}{image}"


def toolchain(base: str, languages: Collection[str] = ()) -> str:
    """`base` is an id or a full name. `languages` are names of ecosystems that it lacks."""
    sources = {"go": qualified(_GO), "rust": qualified(_RUST)}
    steps = [
        f"FROM {base}",
        "USER root",
        TOOLS_STEP,
        *(step.format(**sources) for name in _LANGUAGES if name in languages for step in _LANGUAGES[name]),
        # Last on the PATH, so that a base with a Node of its own keeps it for the project.
        f"COPY --from={qualified(_NODE)} /usr/local {PREFIX}-node",
        f"ENV PATH=$PATH:{_NODE_PROGRAMS}",
        f"RUN cd {_NODE_PROGRAMS} && rm -f yarn yarnpkg && ./node corepack enable --install-directory .",
    ]
    return _lines(steps)


def with_agents(toolchain: str, agents: Iterable[str]) -> Recipe:
    names = sorted(set(agents))
    own_node = f"sed -i --follow-symlinks '1s|^#!/usr/bin/env \\(-S \\)\\?node|#!{_NODE_PROGRAMS}/node|'"
    steps = [
        f"RUN export PATH={_NODE_PROGRAMS}:$PATH && {install_step(names)} && "
        f'for program in {PREFIX}/node_modules/.bin/*; do if head -c 20 "$program" | grep -q ^#!/usr/bin/env; '
        f'then {own_node} "$program"; fi; done'
    ]
    return Recipe(toolchain, _lines([*steps * bool(names), f'LABEL {AGENTS_LABEL}="{",".join(names)}"']))


def name_of(recipe: Recipe) -> str:
    """Another toolchain, or a newer agent, makes another image."""
    return f"{LANE_IMAGE}:{hashlib.sha256(recipe.text.encode()).hexdigest()[:12]}"


def _lines(steps: Iterable[str]) -> str:
    return "".join(f"{step}\n" for step in steps)
