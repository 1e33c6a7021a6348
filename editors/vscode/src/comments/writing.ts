/** The commands that write, edit and delete a comment. */

import * as vscode from "vscode";
import type { Actions } from "../actions/actions";
import type { Lines } from "../diff/splice";
import { activeTab, uriOf } from "../diff/tabs";
import type { CommentParams } from "../protocol";
import type { Place } from "../review/review";
import type { Surfaces } from "../review/surface";
import type { Server } from "../server/server";
import { plain } from "../text";
import type { Anchors } from "./anchors";
import type { CommentThreads, Note } from "./threads";

/** A selection that ends at the start of a line does not hold that line. */
function linesOf({ start, end, isSingleLine }: vscode.Range): Lines {
  return { start: start.line, end: end.line + (end.character || isSingleLine ? 1 : 0) };
}

export class Writing {
  constructor(
    private readonly server: Server,
    private readonly surfaces: Surfaces,
    private readonly anchors: Anchors,
    private readonly threads: CommentThreads,
  ) {}

  register(actions: Actions): vscode.Disposable[] {
    const commands = {
      add: () => this.atCursor(),
      save: (given: Note | vscode.CommentReply) => this.submit(given, {}),
      saveForAll: (given: Note | vscode.CommentReply) => this.submit(given, { lane: "all" }),
      cancel: (given: Note | vscode.CommentReply) => {
        if ("params" in given) this.threads.close(given);
        else given.thread.dispose();
        return backToEditor();
      },
      edit: ({ thread, params, body }: Note) => this.threads.reopen(thread, params, "", body as string),
      delete: ({ params }: Note) => this.save(params, ""),
    };
    return Object.entries(commands).map(([name, run]) => actions.command(`fanlane.comment.${name}`, run));
  }

  async onHunk(place: Place): Promise<void> {
    const cursor = this.surfaces.cursor();
    if (cursor?.place?.shown.id !== place.shown.id || !cursor.isInSight) await this.surfaces.reveal(place);
    const shown = uriOf(activeTab())?.toString();
    const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === shown);
    const subject = document && this.anchors.subjectOf(document, place);
    if (document && subject) this.threads.write(document, subject);
    else await this.ask(this.anchors.paramsOf(place), `Comment on ${place.shown.path}`, "");
  }

  /** For what has no lines to write below, such as an image. */
  async ask(params: CommentParams, title: string, value: string): Promise<void> {
    const text = await vscode.window.showInputBox({ title: plain(title), value, ignoreFocusOut: true });
    if (text?.trim()) await this.save(params, text);
  }

  async save(params: CommentParams, text: string): Promise<void> {
    const { message } = await this.server.call("fanlane.comment", { ...params, text });
    vscode.window.setStatusBarMessage(plain(message), 4000);
  }

  private async atCursor(): Promise<void> {
    const [editor, cursor] = [vscode.window.activeTextEditor, this.surfaces.cursor()];
    if (cursor?.place && (!editor || editor.selection.isEmpty)) return this.onHunk(cursor.place);
    if (!editor) throw new Error("Put the cursor on the lines to comment on first.");
    const { document, selection } = editor;
    this.threads.write(document, this.anchors.subjectAt(document, linesOf(selection), !selection.isEmpty));
  }

  /** A box that was opened from the margin passes a reply. A comment that is refused is opened again with its text. */
  private async submit(given: Note | vscode.CommentReply, more: CommentParams): Promise<void> {
    const { thread } = given;
    const text = "params" in given ? (given.body as string) : given.text;
    const { params, quote } = "params" in given ? given : await this.subjectOf(thread);
    try {
      if (text.trim() || params.comment) await this.save({ ...params, ...more }, quote + text);
      await backToEditor();
    } catch (error) {
      this.threads.reopen(thread, params, quote, text);
      throw error;
    } finally {
      if ("params" in given) this.threads.close(given);
      else thread.dispose();
    }
  }

  private async subjectOf({ uri, range }: vscode.CommentThread) {
    const lines = range ? { start: range.start.line, end: range.end.line + 1 } : { start: 0, end: 1 };
    return this.anchors.subjectAt(await vscode.workspace.openTextDocument(uri), lines, true);
  }
}

async function backToEditor(): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
}
