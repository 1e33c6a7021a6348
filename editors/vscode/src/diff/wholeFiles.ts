/** A hunk that is a whole file, shown as what it is: code in its language, an image, a notebook, or else a patch. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { lensesOf, positionOf } from "../review/offers";
import type { Place, Review } from "../review/review";
import type { Cursor, Surface } from "../review/surface";
import { lineOf, note } from "./drawing";
import { useTwinLanguage } from "./languages";
import { type Address, addressOf, fileAt, PREVIEW, sideOf, type Sides, TEXT } from "./sides";
import { activeTab, allTabs, close, openTextDiff, uriOf } from "./tabs";

const KEPT = "comparedPreviews";

/** None for what only a patch or its label can tell, such as a rename. */
function sidesOf(place: Place, scheme: string): vscode.Uri[] {
  const { shown, file } = place;
  if (!["create", "delete", "replace"].includes(shown.file_action)) return [];
  const sides: Address["side"][] = [];
  if (file.exists) sides.push("old");
  if (shown.file_action !== "delete") sides.push("new");
  const look = Date.now();
  return sides.map((side, index) => sideOf(place, scheme, { side, isCompared: index === 1, look }));
}

export class WholeFiles implements Surface {
  /** By title, the right sides of the diffs of images: the stable API tells nothing else about such a tab. */
  private readonly titled: Map<string, string>;

  constructor(
    private readonly review: Review,
    private readonly sides: Sides,
    private readonly onOpened: () => Promise<void>,
    private readonly state: vscode.Memento,
  ) {
    this.titled = new Map(state.get<[string, string][]>(KEPT, []));
  }

  register(): vscode.Disposable[] {
    const gone = vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor("diffEditor.removedLineBackground"),
    });
    const setContext = () =>
      vscode.commands.executeCommand("setContext", "fanlane.inPreview", this.uriOf(activeTab())?.scheme === PREVIEW);
    const draw = () => {
      for (const editor of vscode.window.visibleTextEditors) {
        if (this.placeOf(editor.document.uri)?.shown.file_action !== "delete") continue;
        editor.setDecorations(gone, [new vscode.Range(0, 0, editor.document.lineCount, 0)]);
      }
    };
    void setContext();
    return [
      gone,
      this.review.onChange(draw),
      vscode.window.onDidChangeVisibleTextEditors(draw),
      vscode.window.tabGroups.onDidChangeTabs(setContext),
      vscode.window.tabGroups.onDidChangeTabGroups(setContext),
      vscode.languages.registerCodeLensProvider(
        { scheme: TEXT },
        { onDidChangeCodeLenses: this.review.onChange, provideCodeLenses: (document) => this.lenses(document) },
      ),
    ];
  }

  takes({ shown, file }: Place): boolean {
    return shown.kind === "file" || !file.exists;
  }

  async reveal(place: Place): Promise<void> {
    const isDrawn = ["image", "notebook"].includes(place.shown.shown_as);
    const uris = isDrawn ? sidesOf(place, PREVIEW) : [];
    const contents = await Promise.all(uris.map((uri) => this.sides.preview(uri).catch(() => undefined)));
    // Two notebooks can differ in nothing but how their JSON is written.
    const [old, fresh] = contents;
    const isSame = place.shown.shown_as === "notebook" && old && fresh && !Buffer.compare(old, fresh);
    await (uris.length && contents.every(Boolean) && !isSame ? this.open(place, uris) : this.revealAsText(place));
  }

  async revealAsText(place: Place): Promise<void> {
    const uris = ["text", "notebook"].includes(place.shown.shown_as) ? sidesOf(place, TEXT) : [];
    const [, right] = uris;
    if (right) await useTwinLanguage(await vscode.workspace.openTextDocument(right));
    await this.open(
      place,
      uris.length ? uris : [sideOf(place, TEXT, { side: "patch", isCompared: false, look: Date.now() })],
    );
  }

  cursor(): Cursor | undefined {
    const uri = this.uriOf(activeTab());
    return uri && { file: fileAt(uri), line: 0, place: this.placeOf(uri), isInSight: true };
  }

  async tidy(): Promise<void> {
    await close(allTabs().filter((tab) => this.owns(tab) && !this.placeOf(this.uriOf(tab))));
  }

  owns(tab: vscode.Tab): boolean {
    return this.uriOf(tab) !== undefined;
  }

  private async open(place: Place, uris: vscode.Uri[]): Promise<void> {
    const [first, second] = uris;
    const title = `${posix.basename(place.uri.path)} (${positionOf(this.review, place)}, ${place.shown.label})`;
    const options = { preview: true };
    if (first && second?.scheme === TEXT) await openTextDiff(first, second, title, options);
    else if (second) {
      const labels = new Set(allTabs().map(({ label }) => label));
      for (const earlier of this.titled.keys()) if (!labels.has(earlier)) this.titled.delete(earlier);
      this.titled.set(title, second.toString());
      void this.state.update(KEPT, [...this.titled]);
      await vscode.commands.executeCommand("vscode.diff", first, second, title, options);
    } else if (first?.scheme === TEXT) {
      // `vscode.open` would let another extension's editor draw it.
      await vscode.window.showTextDocument(first, options);
    } else await vscode.commands.executeCommand("vscode.open", first, options);
    await this.onOpened();
  }

  private uriOf(tab: vscode.Tab | undefined): vscode.Uri | undefined {
    const titled = this.titled.get(tab?.label ?? "");
    const uri = uriOf(tab) ?? (titled ? vscode.Uri.parse(titled) : undefined);
    return addressOf(uri) && uri;
  }

  /** With the alternative that the tab shows, whichever the list is on. */
  private placeOf(uri: vscode.Uri | undefined): Place | undefined {
    const hunk = addressOf(uri)?.hunk;
    const place = hunk === undefined ? undefined : this.review.find(hunk);
    const shown = place?.alternatives.find(({ id }) => id === hunk);
    return place && shown && { ...place, shown, folded: false };
  }

  private lenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const [place, top] = [this.placeOf(document.uri), lineOf(document, 0)];
    if (!place) return [];
    return [...lensesOf(this.review, place, top), ...place.shown.remarks.map((remark) => note(top, "info", remark))];
  }
}
