"""Suggests the command that serves a project's app. It only reads files, and nothing starts on its word."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fanlane.ecosystems.checks.folder import Folder
from fanlane.ecosystems.checks.interpreter import interpreter_of
from fanlane.ecosystems.checks.javascript import package_manager
from fanlane.ecosystems.places import read_text, setting

_USUAL_FOLDERS = ("", "frontend", "web", "client", "ui", "app", "apps/web", "site", "www")
_SCRIPTS = ("dev", "start", "serve", "develop")
_IN_SCRIPTS = (
    r"vite(?! +(?:build|preview|optimize))",
    r"next(?! +(?:build|start|lint|export))",
    r"(?:astro|nuxt|nuxi|vitepress|react-router|rsbuild|vinxi|vike) +dev",
    r"remix +(?:vite:)?dev",
    r"(?:ng|vue-cli-service|webpack|rspack|ember) +serve",
    r"(?:react-scripts|craco|docusaurus) +start",
    r"gatsby +develop",
    r"webpack-dev-server",
    r"parcel(?! +(?:build|watch))",
    r"eleventy .*--serve",
)
"""Each dev server, as a script of package.json starts it."""
_SERVES = rf"(?<![\w.-])(?:{'|'.join(_IN_SCRIPTS)})(?![\w.:-])"


@dataclass(frozen=True)
class DevServer:
    file: str
    holds: str
    """A pattern that the file's text must have."""
    command: str


_BY_FILE = (
    DevServer("manage.py", "DJANGO_SETTINGS_MODULE", "{python} manage.py runserver --noreload $PORT"),
    DevServer("app.py", r"= *Flask\(|(?s:import Flask.*def create_app\()", "{python} -m flask run --port $PORT"),
    DevServer("main.py", r"(?m)^app *= *FastAPI\(", "{python} -m uvicorn main:app --port $PORT"),
    DevServer("config/application.rb", "Rails::Application", "bin/rails server"),
    DevServer("artisan", "(?i)laravel", "php artisan serve"),
    DevServer("hugo.toml", r"\S", "hugo server"),
    DevServer("Gemfile", r"""gem +["']jekyll["']""", "bundle exec jekyll serve"),
    DevServer("mkdocs.yml", "site_name", "{python} -m mkdocs serve"),
)
_WITH_OWN_PAGES = ("manage.py", "config/application.rb", "artisan")
"""Beside one of these, a JavaScript dev server has only the assets."""


def suggest_server(root: Path, folder: str, environ: Mapping[str, str]) -> str | None:
    """For a run that starts in `folder` of the project at `root`."""

    def read(path: str) -> bytes:
        return read_text(root / path).encode()

    for below in _USUAL_FOLDERS:
        if command := _command(Folder(root, os.path.join(folder, below), (), read, environ)):
            return f"cd {shlex.quote(below)} && {command}" if below else command
    is_static = read(os.path.join(folder, "index.html")) and not read(os.path.join(folder, "package.json"))
    return "python3 -m http.server $PORT" if is_static else None


def _command(folder: Folder) -> str | None:
    server = next((each for each in _BY_FILE if re.search(each.holds, folder.text(each.file))), None)
    if not (server and server.file in _WITH_OWN_PAGES):
        manifest = folder.json("package.json")
        for name in _SCRIPTS:
            if re.search(_SERVES, str(setting(manifest, "scripts", name))):
                return f"{package_manager(folder)} run {name}"
    return server.command.format(python=interpreter_of(folder).command) if server else None
