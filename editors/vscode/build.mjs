import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { build } from "esbuild";

const common = { bundle: true, minify: true, logLevel: "warning" };

/** The grammar of a twin language (see src/diff/languages.ts) only includes that of the language itself. */
async function writeGrammar({ scopeName, path }) {
  const patterns = [{ include: scopeName.replace(/\.fanlane$/, "") }];
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, JSON.stringify({ scopeName, patterns }));
}

await Promise.all([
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
