/** Shows a larger hunk's new lines in a comment thread below the lines that they replace. The file is not touched. */

import * as vscode from "vscode";
import { agentOf } from "../labels";
import type { Runs } from "../runs/runs";
import { codeBlock } from "../text";
import { isInLine } from "./inLine";
import { needsOf, positionOf } from "./offers";
import type { Place, Review } from "./review";
import { onReviewStyle, reviewStyle, type Surfaces } from "./surface";

interface Drawn {
  thread: vscode.CommentThread;
  place: Place;
  /** What the thread shows. Setting the same content again would make it flicker. */
  content: string;
}

/** The size of a box's text in pixels, and about how many of its columns it starts left of the editor's. */
const BOX_FONT = 13;
const BOX_OFFSET = 2;
const REDRAW_MS = 1000;

/** Indents a box's lines to where they will be in the file. As they are, deep code would look a level shallower. */
function linedUp(lines: string[], tabSize: number): string[] {
  const spaced = lines.map((line) => line.replace(/^\t+/, (tabs) => " ".repeat(tabs.length * tabSize)));
  const depth = Math.max(spaced.find((line) => line.trim())?.search(/\S/) ?? 0, 0);
  const scale = vscode.workspace.getConfiguration("editor").get("fontSize", 14) / BOX_FONT;
  const margin = " ".repeat(Math.max(Math.round(BOX_OFFSET + depth * (scale - 1)), 0));
  return spaced.map((line) => margin + line);
}

export class Threads {
  private readonly controller = vscode.comments.createCommentController("fanlane", "Fanlane");
  private readonly drawn = new Map<string, Drawn>();

  constructor(
    private readonly review: Review,
    private readonly surfaces: Surfaces,
    private readonly runs: Runs,
    private readonly extension: vscode.Uri,
  ) {}

  register(): vscode.Disposable[] {
    const draw = () => this.draw();
    return [
      this.controller,
      this.review.onChange(draw),
      this.runs.onChange(draw),
      this.surfaces.onCurrent(() => this.drawn.forEach((drawn) => this.drawHeader(drawn))),
      onReviewStyle(draw),
      vscode.window.onDidChangeVisibleTextEditors(draw),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
        if (this.review.isCrowded(textEditor.document)) draw();
      }),
      // The editor colours a comment's code once, for the theme of that moment.
      vscode.window.onDidChangeActiveColorTheme(() => {
        const wasInSight = this.drawn.size > 0 && this.surfaces.cursor()?.isInSight;
        this.keepOnly(new Set());
        this.draw();
        // The new boxes push the text about, and nothing tells when they are in.
        if (wasInSight) setTimeout(() => this.scrollBack(), REDRAW_MS);
      }),
    ];
  }

  placeOf(thread: unknown): Place | undefined {
    return [...this.drawn.values()].find((drawn) => drawn.thread === thread)?.place;
  }

  private scrollBack(): void {
    const editor = vscode.window.activeTextEditor;
    editor?.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  private draw(): void {
    const wanted = new Set<string>();
    for (const editor of reviewStyle() === "inline" ? vscode.window.visibleTextEditors : []) {
      const { document } = editor;
      for (const place of this.review.placesInSight(document)) {
        if (place.folded || !place.shown.added.length || isInLine(place.shown)) continue;
        wanted.add(place.key);
        if (this.review.isCurrent(document)) this.drawPlace(editor, place);
      }
    }
    this.keepOnly(wanted);
  }

  private keepOnly(wanted: Set<string>): void {
    for (const [key, { thread }] of this.drawn) {
      if (wanted.has(key)) continue;
      thread.dispose();
      this.drawn.delete(key);
    }
  }

  private drawHeader({ thread, place }: Drawn): void {
    const { shown, alternatives } = place;
    const needs = needsOf(this.review, place);
    const pointer = this.surfaces.current?.key === place.key ? "▶ " : "";
    const others =
      alternatives.length > 1 && `alternative ${alternatives.indexOf(shown) + 1} of ${alternatives.length}`;
    const label = pointer + [positionOf(this.review, place), shown.label, others, needs].filter(Boolean).join(" · ");
    // The words by which package.json picks the buttons.
    const traits = [
      (others || shown.hidden_alternatives) && "alternatives",
      needs && "needs",
      shown.can_keep_both && "both",
    ];
    // VS Code passes on only a value that differs.
    thread.label = label;
    thread.contextValue = traits.filter(Boolean).join(" ");
  }

  private drawPlace({ document, options }: vscode.TextEditor, place: Place): void {
    const { shown, file } = place;
    // An empty range, because the editor would tint the lines of any other over their red.
    const anchor = document.validatePosition(new vscode.Position(Math.max(shown.end - 1, 0), Number.MAX_SAFE_INTEGER));
    // Without a range, a thread stands above the first line. It must be made so: it does not move there.
    const range = shown.end === 0 ? undefined : new vscode.Range(anchor, anchor);
    const earlier = this.drawn.get(place.key);
    const before = !earlier?.thread.range === !range ? earlier : undefined;
    if (!before) earlier?.thread.dispose();
    const thread = before?.thread ?? this.controller.createCommentThread(document.uri, range as vscode.Range, []);
    thread.range = range;
    const agents = new Set(shown.lanes.flatMap((id) => this.runs.lane(file.run, id) ?? []).map(agentOf));
    const body = codeBlock(linedUp(shown.added, Number(options.tabSize)), document.languageId, shown.remarks);
    // A conflict's lines change with what is in its way, while its id stays.
    const content = [body.value, ...agents, shown.label].join("\n");
    this.drawn.set(place.key, { thread, place, content });
    this.drawHeader({ thread, place, content });
    if (content === before?.content) return;
    const icon = shown.state === "conflict" || shown.flags.length ? "media/warning.svg" : "media/added.svg";
    thread.state = vscode.CommentThreadState.Unresolved;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    thread.comments = [
      {
        author: { name: [...agents].join(", "), iconPath: vscode.Uri.joinPath(this.extension, icon) },
        body,
        mode: vscode.CommentMode.Preview,
      },
    ];
  }
}
