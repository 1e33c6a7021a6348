/** The right side of the diff style: a read-only copy of the user's file with its open hunks spliced in. */

import * as vscode from "vscode";
import { serveAsFiles } from "../documents/readOnlyFiles";
import type { Place, Review } from "../review/review";
import { keepTwinLanguages, useTwinLanguage } from "./languages";
import { type Span, splice, type Spliced } from "./splice";

export const PROPOSAL = "fanlane-review";

/** It has the real file's path, or the editor would call the change a rename. */
export const proposalOf = (file: vscode.Uri) => file.with({ scheme: PROPOSAL });
export const fileOf = (proposal: vscode.Uri) => proposal.with({ scheme: "file" });

export class Proposals {
  /** By URI. Only for those in sight whose hunks agree with the user's text: typing elsewhere costs nothing. */
  private readonly current = new Map<string, Spliced>();
  private readonly outdated = new vscode.EventEmitter<vscode.Uri>();
  private readonly changed = new vscode.EventEmitter<void>();
  /** `spans` may now give another answer. */
  readonly onChange = this.changed.event;
  private readonly opening = new Set<vscode.TextDocument>();
  /** By the key of a place, when it was last asked for. */
  private readonly asked = new Map<string, number>();
  private clock = 0;

  constructor(private readonly review: Review) {}

  register(): vscode.Disposable[] {
    const refresh = () => this.refresh();
    return [
      serveAsFiles(
        PROPOSAL,
        async (uri) => {
          const known = this.current.get(uri.toString());
          return (known ?? this.spliced(await vscode.workspace.openTextDocument(fileOf(uri)))).text;
        },
        this.outdated.event,
      ),
      keepTwinLanguages(PROPOSAL, () => true),
      this.review.onChange(refresh),
      vscode.window.onDidChangeVisibleTextEditors(refresh),
      vscode.workspace.onDidChangeTextDocument(({ document: { uri } }) => {
        const shown = this.inSight().map((each) => each.uri.path);
        if (shown.includes(uri.path)) refresh();
      }),
    ];
  }

  /** Undefined while the text on the screen is behind the server's hunks, or those are behind the user's typing. */
  spans(document: vscode.TextDocument): Span[] | undefined {
    const spliced = this.current.get(document.uri.toString());
    return spliced && shows(document, spliced) ? spliced.spans : undefined;
  }

  /** Resolves to undefined if the token gives up first. */
  settled(document: vscode.TextDocument, token: vscode.CancellationToken): Promise<Span[] | undefined> {
    return new Promise((resolve) => {
      const check = () => {
        const spans = this.spans(document);
        if (!spans && !token.isCancellationRequested) return;
        waiting.dispose();
        resolve(spans);
      };
      const waiting = vscode.Disposable.from(this.onChange(check), token.onCancellationRequested(check));
      check();
    });
  }

  /** Draws a place in its file's proposal, and keeps that up to date while `show` brings it into sight. */
  async open({ uri: file, key }: Place, show: (document: vscode.TextDocument) => Promise<void>): Promise<void> {
    this.asked.set(key, ++this.clock);
    await vscode.workspace.openTextDocument(file);
    const document = await vscode.workspace.openTextDocument(proposalOf(file));
    await useTwinLanguage(document);
    this.opening.add(document);
    this.refresh();
    await show(document).finally(() => this.opening.delete(document));
  }

  private inSight(): vscode.TextDocument[] {
    const visible = vscode.window.visibleTextEditors.map(({ document }) => document);
    return [...new Set([...visible, ...this.opening])].filter(({ uri }) => uri.scheme === PROPOSAL);
  }

  private spliced(file: vscode.TextDocument): Spliced {
    return splice(file.getText(), this.review.places(file.uri), ({ key }) => this.asked.get(key) ?? 0);
  }

  private refresh(): void {
    const documents = this.inSight();
    this.current.clear();
    for (const document of documents) {
      const wanted = fileOf(document.uri).toString();
      const file = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === wanted);
      if (!file || !this.review.isCurrent(file)) continue;
      const spliced = this.spliced(file);
      this.current.set(document.uri.toString(), spliced);
      if (!shows(document, spliced)) this.outdated.fire(document.uri);
    }
    if (documents.length) this.changed.fire();
  }
}

export function shows(document: vscode.TextDocument, { text }: { text: string }): boolean {
  return document.getText() === (document.eol === vscode.EndOfLine.LF ? text : text.replaceAll("\n", "\r\n"));
}
