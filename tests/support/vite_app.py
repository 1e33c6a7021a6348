"""A small Vite app, and three scripts that each mark its sale in their own way. The third breaks the page."""

import json
import os
import shlex
import shutil
from pathlib import Path

TASK = "Show which plants are on sale"
ERROR = "TypeError: Cannot read properties of undefined (reading 'percent')"

_PAGE = """<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <title>Fern &amp; Moss</title>
  <header><h1>Fern &amp; Moss</h1><input placeholder="Search" autofocus /><i></i> Open now</header>
  <h2>House plants</h2>
  <main></main>
  <script type="module" src="/src/main.js"></script>
</html>
"""
_PLANTS = """export const plants = [
  { name: "Monstera", price: 40, hue: 150, sale: { percent: 25 } },
  { name: "Snake plant", price: 24, hue: 80 },
  { name: "Calathea", price: 30, hue: 190, sale: { percent: 10 } },
];
"""
_MAIN = """import { plants } from "./plants.js";
import "./style.css";

const leaf = (turn) => `<ellipse cx="50" cy="36" rx="8" ry="25" transform="rotate(${turn} 50 64)" />`;

for (const plant of plants) {
  const price = `$${plant.price}`;
  const drawing = `${[-55, 55, -27, 27, 0].map(leaf).join("")}<path d="M35 62h30l-5 26H40z" />`;
  const card = document.createElement("article");
  card.style.setProperty("--hue", plant.hue);
  card.innerHTML = `<svg viewBox="0 0 100 100">${drawing}</svg><h3>${plant.name}</h3><p>${price}</p>`;
  document.querySelector("main").append(card);
}
"""
_STYLE = """body { margin: 0; background: #faf7f0; color: #24352b; font: 26px sans-serif; }
header { display: flex; align-items: center; gap: 16px; padding: 22px 56px; background: #24352b; color: #faf7f0; }
h1 { flex: 1; margin: 0; font-size: 40px; }
input { margin-right: 20px; padding: 8px 20px; border: 0; border-radius: 30px; outline: 0; font: inherit; }
i { width: 16px; height: 16px; border-radius: 50%; background: #7fd99a; animation: pulse 1s infinite alternate; }
@keyframes pulse { to { opacity: 0.2; } }
h2 { margin: 40px 56px 28px; font-size: 44px; }
main { display: grid; grid-template-columns: repeat(3, 1fr); gap: 32px; margin: 0 56px; }
article { position: relative; overflow: hidden; border-radius: 18px; background: white; box-shadow: 0 2px 10px #0002; }
svg { display: block; background: hsl(var(--hue) 40% 90%); fill: hsl(var(--hue) 45% 34%); }
ellipse { stroke: hsl(var(--hue) 40% 90%); }
path { fill: #c8764a; }
h3 { margin: 20px 24px 4px; }
p { margin: 0 24px 22px; font-size: 32px; line-height: 44px; }
"""
_MANIFEST = {"private": True, "type": "module", "scripts": {"dev": "vite"}, "devDependencies": {"vite": "*"}}
FILES = {
    ".gitignore": "node_modules\n",
    "package.json": json.dumps(_MANIFEST),
    "index.html": _PAGE,
    "src/plants.js": _PLANTS,
    "src/main.js": _MAIN,
    "src/style.css": _STYLE,
}


def _script(old, new, style):
    code = shlex.quote(_MAIN.replace(old, new))
    return f"printf %s {code} > src/main.js; echo {shlex.quote(style)} >> src/style.css"


_APPEND, _PRICE = '  document.querySelector("main")', "`$${plant.price}`"
_REDUCED = "`<s>$${plant.price}</s> <b>$${(plant.price * (100 - plant.sale.percent)) / 100}</b>`"
_RED = "s { color: #888; } b { color: #c62f2f; }"
SCRIPTS = {
    "script-badge": _script(
        _APPEND,
        f"  if (plant.sale) card.innerHTML += `<mark>${{plant.sale.percent}}% off</mark>`;\n{_APPEND}",
        "mark { position: absolute; top: 20px; left: 20px; padding: 8px 20px; border-radius: 30px;"
        " background: #c62f2f; color: white; font-weight: bold; }",
    ),
    "script-price": _script(_PRICE, f"plant.sale ? {_REDUCED} : {_PRICE}", _RED),
    "script-hasty": _script(_PRICE, _REDUCED, _RED),
}


def install_vite(folder):
    """As `npm install` would."""
    modules = Path(os.environ["FANLANE_DEV_TOOLS"], "vite/node_modules")
    shutil.copytree(modules, folder / "node_modules", symlinks=True)
