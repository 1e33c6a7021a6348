/** Read-only documents: texts from the server, and files that grow, such as transcripts. */

import { unwatchFile, watchFile } from "node:fs";
import { open } from "node:fs/promises";
import * as vscode from "vscode";
import type { Document } from "../protocol";

const TEXTS = "fanlane-text";
const GROWING = "fanlane-log";
const TAIL_BYTES = 2_000_000;
const SUFFIXES: Record<Document["language"], string> = { diff: ".diff", markdown: ".md", text: ".txt" };

export class Reading {
  private readonly texts = new Map<string, string>();
  private readonly watched = new Set<string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(TEXTS, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => this.texts.get(uri.path) ?? "",
      }),
      vscode.workspace.registerTextDocumentContentProvider(GROWING, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: (uri) => {
          this.watch(uri);
          return tail(uri.fsPath);
        },
      }),
      vscode.workspace.onDidChangeTextDocument(keepEndInView),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === GROWING && this.watched.delete(uri.fsPath)) unwatchFile(uri.fsPath);
      }),
    ];
  }

  async showDocument({ title, language, text }: Document): Promise<void> {
    const uri = vscode.Uri.from({ scheme: TEXTS, path: `/${title.replaceAll("/", "\u2215")}${SUFFIXES[language]}` });
    this.texts.set(uri.path, text);
    this.changed.fire(uri);
    // Markdown is shown as source: a preview would fetch any image that a lane named.
    await vscode.window.showTextDocument(uri);
  }

  async follow(file: vscode.Uri): Promise<void> {
    const document = await vscode.workspace.openTextDocument(file.with({ scheme: GROWING }));
    const end = document.lineAt(document.lineCount - 1).range.end;
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(end, end) });
  }

  private watch(uri: vscode.Uri): void {
    if (this.watched.has(uri.fsPath)) return;
    this.watched.add(uri.fsPath);
    watchFile(uri.fsPath, { interval: 400, persistent: false }, () => this.changed.fire(uri));
  }
}

async function tail(path: string): Promise<string> {
  const file = await open(path).catch((error: unknown) => {
    // A queued lane has written nothing yet.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  });
  if (!file) return "";
  try {
    const { size } = await file.stat();
    const position = Math.max(0, size - TAIL_BYTES);
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(size - position), position });
    return (
      (position ? `[The start is left out. All of it is in ${path}]\n` : "") + buffer.toString("utf8", 0, bytesRead)
    );
  } finally {
    await file.close();
  }
}

/** Scrolls only an editor that was showing the end, so that reading further up is not disturbed. */
function keepEndInView({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
  const formerEnd = contentChanges[0]?.range.end.line;
  if (document.uri.scheme !== GROWING || formerEnd === undefined) return;
  for (const editor of vscode.window.visibleTextEditors) {
    if (editor.document === document && editor.visibleRanges.some((range) => range.end.line >= formerEnd - 1)) {
      editor.revealRange(document.lineAt(document.lineCount - 1).range);
    }
  }
}
