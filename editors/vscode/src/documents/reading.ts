/** Read-only documents: texts from the server, and files that grow, such as transcripts. */

import { unwatchFile, watchFile } from "node:fs";
import { open } from "node:fs/promises";
import * as vscode from "vscode";
import { messageOf } from "../actions/actions";
import { allTabs, uriOf } from "../diff/tabs";
import type { Document, Reply, TextLink } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { NOT_YET } from "./laneLive";
import { serveAsFiles } from "./readOnlyFiles";

const TEXTS = "fanlane-text";
const GROWING = "fanlane-log";
const TAIL_BYTES = 2_000_000;
const KEPT = "documents";
const KEPT_CHARACTERS = 500_000;
const SUFFIXES: Record<Document["language"], string> = { diff: ".diff", markdown: ".md", text: ".txt" };

export class Reading {
  private readonly texts: Map<string, Document>;
  /** By path, how its run stood when a text was last asked for. */
  private readonly stamps = new Map<string, string>();
  private readonly watched = new Set<string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly grown = new vscode.EventEmitter<vscode.Uri>();

  constructor(
    private readonly server: Server,
    private readonly runs: Runs,
    private readonly state: vscode.Memento,
  ) {
    this.texts = new Map(state.get<[string, Document][]>(KEPT, []));
  }

  register(): vscode.Disposable[] {
    return [
      this.runs.onChange(() => this.refresh()),
      serveAsFiles(TEXTS, (uri) => textOf(this.texts.get(uri.path)), this.changed.event),
      serveAsFiles(GROWING, (uri) => this.readGrowing(uri), this.grown.event),
      vscode.languages.registerDocumentLinkProvider(
        { scheme: TEXTS },
        { provideDocumentLinks: (document) => linksIn(document, this.texts.get(document.uri.path)?.links ?? []) },
      ),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => uri.scheme === TEXTS && this.refresh()),
      vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => {
        if ([...opened, ...closed].some((tab) => uriOf(tab)?.scheme === TEXTS)) this.keep();
      }),
      vscode.workspace.onDidChangeTextDocument(keepEndInView),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === GROWING && this.watched.delete(uri.fsPath)) unwatchFile(uri.fsPath);
      }),
    ];
  }

  showText(title: string, text: string): Promise<void> {
    return this.showDocument({ title, language: "text", text, run: null, source: null, links: [], live: false });
  }

  async showDocument(document: Document): Promise<void> {
    const { title, language } = document;
    const uri = vscode.Uri.from({ scheme: TEXTS, path: `/${title.replaceAll("/", "\u2215")}${SUFFIXES[language]}` });
    this.texts.set(uri.path, document);
    this.stamps.set(uri.path, this.runs.stamp(document.run ?? ""));
    this.changed.fire(uri);
    // Markdown is shown as source: a preview would fetch any image that a lane named.
    await vscode.window.showTextDocument(uri);
    this.keep();
    this.refresh();
  }

  /** Stores the documents that have a tab, for after a reload. */
  private keep(): void {
    const paths = new Set(allTabs().flatMap((tab) => (uriOf(tab)?.scheme === TEXTS ? [uriOf(tab)?.path] : [])));
    const open = [...this.texts].filter(([path]) => paths.has(path));
    void this.state.update(
      KEPT,
      open.map(([path, document]) => [path, toKeep(document)]),
    );
  }

  /** Fetches again the open documents that were made before their run last changed. */
  private refresh(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      const shown = uri.scheme === TEXTS ? this.texts.get(uri.path) : undefined;
      const revision = this.runs.view(shown?.run ?? "")?.run.revision ?? 0;
      const stamp = this.runs.stamp(shown?.run ?? "");
      if (!shown?.source || !this.runs.view(shown.run ?? "")) continue;
      if (shown.source.revision >= revision && this.stamps.get(uri.path) === stamp) continue;
      this.stamps.set(uri.path, stamp);
      const asked = { ...shown, source: { ...shown.source, revision } };
      this.texts.set(uri.path, asked);
      void this.server
        .execute(shown.source.action.command, shown.source.action.arguments)
        .then(
          (reply) => (reply as Reply).document ?? { text: "", live: false },
          (error: unknown) => ({ text: messageOf(error), live: false }),
        )
        .then(({ text, live }) => {
          if (this.texts.get(uri.path) !== asked) return;
          Object.assign(asked, { text, live });
          this.changed.fire(uri);
        });
    }
  }

  async follow(file: vscode.Uri): Promise<void> {
    const document = await vscode.workspace.openTextDocument(file.with({ scheme: GROWING }));
    const end = document.lineAt(document.lineCount - 1).range.end;
    await vscode.window.showTextDocument(document, { selection: new vscode.Range(end, end) });
  }

  private readGrowing(uri: vscode.Uri): Promise<string> {
    if (!this.watched.has(uri.fsPath))
      watchFile(uri.fsPath, { interval: 400, persistent: false }, () => this.grown.fire(uri));
    this.watched.add(uri.fsPath);
    return tail(uri.fsPath);
  }
}

function textOf(document: Document | undefined): string {
  if (!document) return "This text is no longer kept.";
  return (document.live ? `# ${NOT_YET}\n\n` : "") + document.text;
}

function linksIn(document: vscode.TextDocument, links: TextLink[]): vscode.DocumentLink[] {
  return links
    .filter(({ row }) => row < document.lineCount)
    .map(({ row, start, end, uri, line }) => {
      // The server counts code points, and VS Code UTF-16 units.
      const characters = Array.from(document.lineAt(row).text);
      const at = (column: number) => new vscode.Position(row, characters.slice(0, column).join("").length);
      const target = vscode.Uri.parse(uri).with({ fragment: line === null ? "" : `L${line + 1}` });
      return new vscode.DocumentLink(new vscode.Range(at(start), at(end)), target);
    });
}

/** One that has a source is marked as out of date, and so is fetched again whole. */
function toKeep({ text, source, ...rest }: Document): Document {
  const cut =
    text.length > KEPT_CHARACTERS ? "\n[The rest was not kept over the reload. Open it again for all.]\n" : "";
  return { ...rest, text: text.slice(0, KEPT_CHARACTERS) + cut, source: source && { ...source, revision: 0 } };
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
