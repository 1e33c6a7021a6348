/** Editing a hunk before accepting it, in a scratch editor that holds its exact new lines. */

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Action } from "../protocol";
import type { Server } from "../server/server";
import type { Deciding } from "./deciding";
import type { Place, Review } from "./review";

const SCHEME = "fanlane-edit";
/** With this in front, the editor reads UTF-8 whatever `files.encoding` says. */
const BOM = "\ufeff";

interface Draft {
  text: string;
  /** The server refuses the text if the user's lines have changed since this was given. */
  shown: string | null;
  at: number;
}

const hunkOf = (uri: vscode.Uri) => uri.query;
const keyOf = (uri: vscode.Uri) => `edit ${hunkOf(uri)}`;

export class Editing {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();

  constructor(
    private readonly server: Server,
    private readonly review: Review,
    private readonly deciding: Deciding,
    private readonly drafts: vscode.Memento,
  ) {}

  register(actions: Actions): vscode.Disposable[] {
    actions.afterEach((action) => this.closeAccepted(action));
    const lenses = [
      { title: "$(check)\u00a0Accept these lines", command: "fanlane.hunk.accept" },
      { title: "$(close)\u00a0Cancel", command: "workbench.action.closeActiveEditor" },
    ].map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
    return [
      vscode.workspace.registerFileSystemProvider(SCHEME, this.files(), { isCaseSensitive: true }),
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, { provideCodeLenses: () => lenses }),
    ];
  }

  /** The scratch editor, if the user is in one. */
  active(): vscode.TextDocument | undefined {
    const document = vscode.window.activeTextEditor?.document;
    return document?.uri.scheme === SCHEME ? document : undefined;
  }

  async open({ file, shown, uri: real }: Place): Promise<void> {
    const named = { run: file.run, hunk: shown.id };
    const { new_text } = await this.server.call("fanlane.hunk", named);
    if (new_text === null) throw new Error("This hunk has no text to edit. Accept or reject it whole.");
    // A hunk that cannot be edited is refused now, before anything is typed.
    const preview = await this.server.call("fanlane.adjust", {
      ...named,
      text: new_text,
      dry_run: true,
      allow_secrets: true,
    });
    const path = `/Hunk ${shown.number} of ${posix.basename(file.path)}`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path, query: shown.id });
    const earlier = this.drafts.get<Draft>(keyOf(uri));
    const text = new_text.replace(/^\ufeff/, "");
    const isKept = earlier !== undefined && (earlier.text === text || tabsOf(uri).length > 0 || (await wantsDraft()));
    if (isKept === undefined) return;
    await this.drafts.update(keyOf(uri), { ...(isKept ? earlier : { text, at: Date.now() }), shown: preview.shown });
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    const language = vscode.workspace.textDocuments.find((open) => open.uri.toString() === real.toString())?.languageId;
    if (language)
      await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), language);
    const reviewed = vscode.window.activeTextEditor;
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preview: false });
    // At half its width, an editor that wraps its lines has pushed the hunk out of sight.
    reviewed?.revealRange(reviewed.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  async accept(document: vscode.TextDocument): Promise<void> {
    const place = this.review.showing(hunkOf(document.uri));
    if (!place) throw new Error("This hunk is no longer open, so nothing was done. Your text is still here.");
    const { shown } = this.draft(document.uri);
    await this.deciding.adjust({ place, byKey: true }, { text: document.getText(), shown });
  }

  /** Only once the server has taken the very text that is in it. */
  private async closeAccepted({ command, arguments: given }: Action): Promise<void> {
    if (command !== "fanlane.adjust") return;
    const document = vscode.workspace.textDocuments.find(
      ({ uri }) => uri.scheme === SCHEME && hunkOf(uri) === given.hunk,
    );
    if (!document || document.getText() !== given.text) return;
    const column = tabsOf(document.uri)[0]?.group.viewColumn;
    if (column) {
      await vscode.window.showTextDocument(document, column);
      await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    }
    await this.drafts.update(keyOf(document.uri), undefined);
  }

  private draft(uri: vscode.Uri): Draft {
    const draft = this.drafts.get<Draft>(keyOf(uri));
    if (!draft) throw vscode.FileSystemError.FileNotFound(uri);
    return draft;
  }

  /** Saving keeps a draft, which outlives the tab and the window. */
  private files(): vscode.FileSystemProvider {
    const refuse = () => {
      throw vscode.FileSystemError.NoPermissions("This is a hunk that is being edited, and no file.");
    };
    return {
      onDidChangeFile: this.changed.event,
      watch: () => vscode.Disposable.from(),
      stat: (uri) => {
        const { text, at } = this.draft(uri);
        return { type: vscode.FileType.File, ctime: 0, mtime: at, size: Buffer.byteLength(BOM + text) };
      },
      readFile: (uri) => Buffer.from(BOM + this.draft(uri).text),
      writeFile: (uri, content) => {
        const { shown = null } = this.drafts.get<Draft>(keyOf(uri)) ?? {};
        return this.drafts.update(keyOf(uri), { text: new TextDecoder().decode(content), shown, at: Date.now() });
      },
      readDirectory: () => [],
      createDirectory: () => undefined,
      delete: refuse,
      rename: refuse,
    };
  }
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

async function wantsDraft(): Promise<boolean | undefined> {
  const items = [
    { label: "Go on with the text that you saved", isKept: true },
    { label: "Start again from the lane's text", isKept: false },
  ];
  return (await vscode.window.showQuickPick(items, { placeHolder: "You have edited this hunk before" }))?.isKept;
}
