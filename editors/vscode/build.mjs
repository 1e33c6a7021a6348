import { build } from "esbuild";

const common = { bundle: true, minify: true, logLevel: "warning" };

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
]);
