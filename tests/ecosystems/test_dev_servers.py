import json
import os

import pytest

from fanlane.ecosystems.dev_servers import suggest_server

DJANGO = {"manage.py": 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")'}
RUNSERVER = "manage.py runserver --noreload $PORT"


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (package(dev="vite", build="vite build"), "npm run dev"),
        (package(dev="next dev --turbopack", start="next start"), "npm run dev"),
        (package(dev="astro dev") | {"pnpm-lock.yaml": ""}, "pnpm run dev"),
        (package(start="react-scripts start"), "npm run start"),
        (package(dev='concurrently "node api.js" "vite --host"'), "npm run dev"),
        ({"package.json": "\ufeff" + package(dev="vite")["package.json"]}, "npm run dev"),
        ({"frontend/package.json": package(dev="vite")["package.json"]}, "cd frontend && npm run dev"),
        (DJANGO, f"python3 {RUNSERVER}"),
        (DJANGO | package(dev="vite"), f"python3 {RUNSERVER}"),
        (DJANGO | {".venv/pyvenv.cfg": "", ".venv/bin/python": ""}, f".venv/bin/python {RUNSERVER}"),
        ({"app.py": "app = Flask(__name__)"}, "python3 -m flask run --port $PORT"),
        ({"index.html": "<h1>Hello</h1>"}, "python3 -m http.server $PORT"),
        (package(dev="vite build --watch", start="next start"), None),
        (package(dev="vitest", start="vite-node main.ts", serve="npm run next:lint"), None),
        ({"app.py": "print(1)", "package.json": "[broken"}, None),
    ],
)
def test_the_usual_dev_servers_are_suggested(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert suggest_server(tmp_path, "", {"HOME": str(tmp_path / "home")}) == expected


def test_a_fifo_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "package.json")
    assert suggest_server(tmp_path, "", {"HOME": str(tmp_path)}) is None
