"""Finds a project's Python environments, where each tool would look for them."""

import base64
import hashlib
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import tomli_w

from fanlane.ecosystems.places import home_of, read_text, read_toml, setting, tool_path

_CONDA_FOLDERS = (".conda", "miniconda3", "miniforge3", "anaconda3", "micromamba", ".local/share/mamba")


def python_environment(folder: Path, environ: Mapping[str, str]) -> Path | None:
    """The one that the project in this folder most likely uses."""
    return next(iter(python_environments(folder, environ)), None)


def python_environments(folder: Path, environ: Mapping[str, str]) -> list[Path]:
    """All that belong to this folder or are active, the likeliest first."""
    return list(dict.fromkeys(filter(is_environment, _candidates(folder, environ))))


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")


def is_conda_base(folder: Path) -> bool:
    """It is the installation of conda itself, and holds the other environments."""
    return os.path.isdir(folder / "condabin") and os.path.isdir(folder / "conda-meta") and folder.parent.name != "envs"


def named_conda_environment(file: Path, environ: Mapping[str, str]) -> Path | None:
    """The one that an environment.yml names, among those that conda has noted or keeps in a usual place."""
    name, home = re.search(r"""^name: *["']?(\w[\w.-]*)""", read_text(file), re.MULTILINE), home_of(environ)
    if name is None:
        return None
    noted = map(Path, read_text(home / ".conda/environments.txt").splitlines())
    usual = (home / each / "envs" / name[1] for each in _CONDA_FOLDERS)
    found = (each for each in (*noted, *usual) if each.is_absolute() and each.name == name[1] and is_environment(each))
    return next((each for each in found if not is_conda_base(each)), None)


def poetry_folder(environ: Mapping[str, str]) -> Path:
    """Only the user's own settings can move it: a project's `poetry.toml` grants nothing."""
    settings = read_toml(tool_path(environ, "$POETRY_CONFIG_DIR", "$XDG_CONFIG_HOME/pypoetry") / "config.toml")
    known = {**environ, "CONFIGURED": str(settings.get("cache-dir"))}
    cache = tool_path(known, "$POETRY_CACHE_DIR", "$CONFIGURED", "$XDG_CACHE_HOME/pypoetry")
    known["CONFIGURED"] = str(setting(settings, "virtualenvs", "path")).replace("{cache-dir}", str(cache))
    return tool_path(known | {"HOME": str(cache)}, "$POETRY_VIRTUALENVS_PATH", "$CONFIGURED", "$HOME/virtualenvs")


def pipenv_folder(environ: Mapping[str, str]) -> Path:
    return tool_path(environ, "$WORKON_HOME", "$XDG_DATA_HOME/virtualenvs")


def hatch_folder(environ: Mapping[str, str]) -> Path:
    return tool_path(environ, "$HATCH_DATA_DIR", "$XDG_DATA_HOME/hatch")


def _candidates(folder: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    if chosen := environ.get("UV_PROJECT_ENVIRONMENT"):
        yield Path(os.path.normpath(folder / chosen))
    yield from (folder / name for name in (".venv", "venv", "env", ".env"))
    virtualenv, conda = (Path(environ.get(name, "")) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    # Many shells activate conda's base, whatever the project.
    is_base = is_conda_base(conda)
    yield from filter(Path.is_absolute, (virtualenv,) if is_base else (virtualenv, conda))
    yield from sorted(folder.glob(".pixi/envs/*"), key=lambda each: (each.name != "default", each))
    real = Path(os.path.realpath(folder))
    yield from _of_poetry(real, environ)
    yield from sorted(pipenv_folder(environ).glob(f"*-{_project_hash(real / 'Pipfile')}*"))
    # Pipenv and virtualenvwrapper both note an environment's project in it.
    notes = (
        note for each in (pipenv_folder(environ), home_of(environ) / ".virtualenvs") for note in each.glob("*/.project")
    )
    yield from sorted(note.parent for note in notes if read_text(note).strip() == str(real))
    of_hatch = hatch_folder(environ).glob(f"env/virtual/*/{_project_hash(real)}/*")
    yield from sorted(of_hatch, key=lambda each: (each.name != each.parents[1].name, "test" not in each.name, each))
    if is_base and conda.is_absolute():
        yield conda


def poetry_choices(environments: Path, names: Collection[str]) -> str:
    """Poetry's note of `poetry env use`, for these environments alone."""
    chosen = {name.rpartition("-py")[0] for name in names}
    return tomli_w.dumps({key: each for key, each in read_toml(environments / "envs.toml").items() if key in chosen})


def _of_poetry(folder: Path, environ: Mapping[str, str]) -> list[Path]:
    """There is one for each version of Python, and `poetry env use` notes its choice."""
    environments = poetry_folder(environ)
    choices = read_toml(environments / "envs.toml")
    chosen = {f"{name}-py{setting(choice, 'minor')}" for name, choice in choices.items()}
    return sorted(environments.glob(f"*-{_project_hash(folder)}-py*"), key=lambda each: (each.name not in chosen, each))


def _project_hash(path: Path) -> str:
    """Poetry, Pipenv and Hatch all put this in the name of a project's environment."""
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]
