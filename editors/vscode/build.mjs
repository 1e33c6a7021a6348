import { execFile } from "node:child_process";
import { copyFile, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";

const common = { bundle: true, minify: true, logLevel: "warning" };

/** The grammar of a twin language (see src/diff/languages.ts) only includes that of the language itself. */
async function writeGrammar({ scopeName, path }) {
  const patterns = [{ include: scopeName.replace(/\.fanlane$/, "") }];
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, JSON.stringify({ scopeName, patterns }));
}

/** What src/server/install.ts installs: the server's wheel, and the versions that it is tested with. */
async function bundleServer() {
  await rm("dist/server", { recursive: true, force: true });
  await promisify(execFile)("uv", ["build", "--wheel", "--no-create-gitignore", "--out-dir", "dist/server", "../.."]);
  await copyFile("../../constraints.txt", "dist/server/constraints.txt");
}

await Promise.all([
  bundleServer(),
  copyFile("../../LICENSE", "LICENSE"),
  build({
    ...common,
    entryPoints: ["src/extension.ts"],
    outfile: "dist/extension.js",
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  build({ ...common, entryPoints: ["webview/main.tsx"], outfile: "dist/webview.js", target: "es2022" }),
  ...JSON.parse(await readFile("package.json", "utf8")).contributes.grammars.map(writeGrammar),
]);
