/**
 * A diff editor takes its options from the settings, for the language of its right side. So that side is given a hidden
 * twin of its language, such as `fanlane-python`, for which package.json turns lenses on and shows every blank. The
 * user's own diffs stay as they are. build.mjs writes the twins' grammars.
 */

import * as vscode from "vscode";

const PREFIX = "fanlane-";
const SAME_AS: Record<string, string> = {
  dockercompose: "yaml",
  "cuda-cpp": "cpp",
  javascriptreact: "javascript",
  jsonc: "json",
  jsonl: "json",
  less: "scss",
  properties: "ini",
};

export const hasTwinLanguage = ({ languageId }: vscode.TextDocument) => languageId.startsWith(PREFIX);

export async function useTwinLanguage(document: vscode.TextDocument): Promise<void> {
  if (hasTwinLanguage(document)) return;
  const { languageId } = document;
  const twin = PREFIX + (isNotebook(document) ? "plaintext" : (SAME_AS[languageId] ?? languageId));
  const exists = (await vscode.languages.getLanguages()).includes(twin);
  await vscode.languages.setTextDocumentLanguage(document, exists ? twin : `${PREFIX}plaintext`);
}

/** Also for the tabs that VS Code brings back after a reload. */
export function keepTwinLanguages(scheme: string, isRightSide: (uri: vscode.Uri) => boolean): vscode.Disposable {
  return vscode.workspace.onDidOpenTextDocument((document) => {
    if (document.uri.scheme !== scheme) return;
    if (isRightSide(document.uri)) void useTwinLanguage(document);
    else if (isNotebook(document) && document.languageId !== "plaintext") {
      void vscode.languages.setTextDocumentLanguage(document, "plaintext");
    }
  });
}

/** The server spells a notebook out as its cells, which is not JSON. */
function isNotebook({ uri }: vscode.TextDocument): boolean {
  return /\.ipynb$/i.test(uri.path);
}
