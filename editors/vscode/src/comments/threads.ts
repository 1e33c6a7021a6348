/** Draws each waiting comment as a thread in every tab that shows its lines, and holds those that are being written. */

import * as vscode from "vscode";
import { proposalOf } from "../diff/proposals";
import type { Lines } from "../diff/splice";
import type { CommentParams } from "../protocol";
import type { Anchors, Subject } from "./anchors";
import { addresseeOf, type Kept, type Waiting } from "./waiting";

/** VS Code passes this to a comment's commands, with what was typed as its `body`. */
export interface Note extends vscode.Comment {
  thread: vscode.CommentThread;
  /** Those that save it. With `comment`, it is one that waits. */
  params: CommentParams;
  quote: string;
}

type Where = Pick<vscode.CommentThread, "uri" | "range">;

const { Editing, Preview } = vscode.CommentMode;

/** A hunk that is taller than this has its comment at its top, which is where the user arrives. */
const TALL_LINES = 20;

/** An empty range, because the editor would tint the lines of any other over their red or green. */
function rangeOf(document: vscode.TextDocument, { start, end }: Lines): vscode.Range {
  const line = end - start > TALL_LINES ? start : Math.max(end - 1, 0);
  const at = document.validatePosition(new vscode.Position(line, Number.MAX_SAFE_INTEGER));
  return new vscode.Range(at, at);
}

/** As the left side of a review's diff, the user's file takes none: they would push its line numbers out of step. */
function takesThreads({ uri }: vscode.TextDocument): boolean {
  const isVisible = (wanted: vscode.Uri) =>
    vscode.window.visibleTextEditors.some(({ document }) => document.uri.toString() === wanted.toString());
  return uri.scheme === "file" ? isVisible(uri) && !isVisible(proposalOf(uri)) : uri.scheme.startsWith("fanlane-");
}

export class CommentThreads {
  private readonly controller = vscode.comments.createCommentController("fanlane.comments", "Fanlane comments");
  private readonly drawn = new Map<string, { thread: vscode.CommentThread; at: string }>();
  /** They stay, whatever the server pushes, until they are saved or cancelled. */
  private readonly writing = new Set<Note>();

  constructor(
    private readonly waiting: Waiting,
    private readonly anchors: Anchors,
    private readonly extension: vscode.Uri,
  ) {
    this.controller.options = { prompt: "Comment for the agent", placeHolder: "What should change here?" };
    // Set once. Each time makes VS Code draw all threads anew, and twice those that are being added at that moment.
    this.controller.commentingRangeProvider = { provideCommentingRanges: (document) => anchors.offered(document) };
  }

  register(): vscode.Disposable[] {
    const draw = () => this.draw();
    return [
      this.controller,
      this.waiting.onChange(draw),
      this.anchors.onChange(draw),
      vscode.workspace.onDidOpenTextDocument(draw),
      vscode.window.onDidChangeVisibleTextEditors(draw),
      vscode.workspace.onDidChangeTextDocument((event) => this.followTyping(event)),
    ];
  }

  /** Opens a box below the subject, with the focus in it. */
  write(document: vscode.TextDocument, { params, lines, quote }: Subject, text = ""): void {
    this.reopen({ uri: document.uri, range: rangeOf(document, lines) }, params, quote, text);
  }

  /** VS Code focuses a box only as it is made, and closes it as its button is pressed, so each try has a new thread. */
  reopen(where: Where, params: CommentParams, quote: string, text: string): void {
    const about = params.hunk ? (quote ? "these lines of the hunk" : "this hunk") : linesNamed(params);
    const label = params.comment ? "Edit the comment" : `Comment on ${about}`;
    this.writing.add(this.create(where, { params, quote, body: text, mode: Editing }, label));
    this.draw();
  }

  close(note: Note): void {
    note.thread.dispose();
    this.writing.delete(note);
    this.draw();
  }

  private create({ uri, range }: Where, fields: Omit<Note, "thread" | "author">, label: string): Note {
    const thread = this.controller.createCommentThread(uri, range as vscode.Range, []);
    const author = { name: "You", iconPath: vscode.Uri.joinPath(this.extension, "media/comment.svg") };
    // The word by which package.json picks the buttons.
    const contextValue = fields.mode === Preview ? "waiting" : fields.params.comment ? "edited" : "new";
    const note = { ...fields, thread, author, contextValue };
    const collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    Object.assign(thread, { label, canReply: false, collapsibleState, comments: [note] });
    return note;
  }

  private draw(): void {
    const edited = [...this.writing].map(({ params }) => `${params.run} ${params.comment}`);
    const comments = this.waiting.all().filter(({ run, id }) => !edited.includes(`${run} ${id}`));
    const wanted = new Set<string>();
    for (const document of vscode.workspace.textDocuments.filter(takesThreads)) {
      const { uri, version } = document;
      for (const comment of comments) {
        const key = JSON.stringify([uri.toString(), comment.run, comment.id, comment.lane, comment.text]);
        const isSettled = this.anchors.isSettled(document);
        const lines = isSettled && this.anchors.linesOf(document, comment);
        if (lines || !isSettled) wanted.add(key);
        if (!lines) continue;
        // A thread that is given a new range as its text changes ends up moved twice, so it is made anew instead.
        const range = rangeOf(document, lines);
        const at = `${range.end.line} ${uri.scheme === "file" ? "" : version}`;
        if (this.drawn.get(key)?.at === at) continue;
        this.drawn.get(key)?.thread.dispose();
        this.drawn.set(key, { at, thread: this.show(comment, { uri, range }) });
      }
    }
    for (const [key, { thread }] of this.drawn) {
      if (wanted.has(key)) continue;
      thread.dispose();
      this.drawn.delete(key);
    }
  }

  private show({ run, id, lane, text }: Kept, where: Where): vscode.CommentThread {
    // A string is shown as it is, and not as Markdown.
    const fields = { params: { run, comment: id }, quote: "", body: text, mode: Preview };
    return this.create(where, fields, `For ${addresseeOf(lane)} of run ${run} · not sent yet`).thread;
  }

  /** The server moves a comment with its lines only once it has it. */
  private followTyping({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const { params } of this.writing) {
      if (params.file !== document.uri.toString()) continue;
      for (const { range, text } of contentChanges) {
        const [start, added] = [params.start ?? 0, text.split("\n").length - 1 - range.end.line + range.start.line];
        const isAbove = range.end.isBeforeOrEqual(new vscode.Position(start, 0));
        if (isAbove) Object.assign(params, { start: start + added, end: (params.end ?? 0) + added });
      }
    }
  }
}

export function linesNamed({ start, end }: Pick<CommentParams, "start" | "end">): string {
  const first = (start ?? 0) + 1;
  return (end ?? 0) > first ? `lines ${first}–${end}` : `line ${first}`;
}
