/**
 * The rows of the runs tree, redrawn one by one and seldom: VS Code drops a click on a button whose row it redraws
 * between the press and the release.
 */

import * as vscode from "vscode";
import type { Subject } from "./runs";

/** How often a row is redrawn for a clock or a last action alone. */
const TICK_MS = 2000;

export interface Row {
  subject: Subject;
  item: vscode.TreeItem;
  /** The command that a click on the row runs, with the subject. */
  opens: string;
  /** Its text changes all the time. */
  ticking: boolean;
}

interface Drawn {
  /** VS Code knows a row by this object, so it is never replaced. */
  readonly subject: Subject;
  readonly opener: vscode.Disposable;
  item: vscode.TreeItem;
  at: number;
}

const idOf = ({ run, lane }: Subject) => (lane ? `${run}/${lane}` : run);
const openerOf = (id: string) => `_fanlane.open.${id}`;
const withoutText = ({ label, iconPath, contextValue }: vscode.TreeItem) => [label, iconPath, contextValue];
const same = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);

export class Rows implements vscode.TreeDataProvider<Subject>, vscode.Disposable {
  private drawn = new Map<string, Drawn>();
  private nextTick: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<Subject[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly wanted: () => Row[]) {}

  getChildren(parent?: Subject): Subject[] {
    const subjects = [...this.drawn.values()].map(({ subject }) => subject);
    return subjects.filter(({ run, lane }) => (parent ? lane && run === parent.run : !lane));
  }

  getTreeItem(subject: Subject): vscode.TreeItem {
    const id = idOf(subject);
    // A command of its own, because one with arguments fails for a moment whenever its row is redrawn.
    return Object.assign({ id, command: { title: "Show", command: openerOf(id) } }, this.drawn.get(id)?.item);
  }

  update(): void {
    clearTimeout(this.nextTick);
    const rows = new Map(this.wanted().map((row) => [idOf(row.subject), row]));
    if (same([...rows.keys()], [...this.drawn.keys()])) this.redrawChanged(rows);
    else this.redrawAll(rows);
  }

  dispose(): void {
    clearTimeout(this.nextTick);
    for (const { opener } of this.drawn.values()) opener.dispose();
  }

  private redrawAll(rows: Map<string, Row>): void {
    const before = this.drawn;
    this.drawn = new Map();
    for (const [id, { subject, item, opens }] of rows) {
      const open = () => vscode.commands.executeCommand(opens, subject);
      const kept = before.get(id) ?? { subject, opener: vscode.commands.registerCommand(openerOf(id), open) };
      this.drawn.set(id, { ...kept, item, at: performance.now() });
    }
    for (const [id, { opener }] of before) if (!rows.has(id)) opener.dispose();
    this.changed.fire(undefined);
  }

  private redrawChanged(rows: Map<string, Row>): void {
    const now = performance.now();
    const due: Subject[] = [];
    const waits: number[] = [];
    for (const [id, { item, ticking }] of rows) {
      const drawn = this.drawn.get(id);
      if (!drawn || same(item, drawn.item)) continue;
      const wait = drawn.at + TICK_MS - now;
      if (ticking && wait > 0 && same(withoutText(item), withoutText(drawn.item))) {
        waits.push(wait);
      } else {
        this.drawn.set(id, { ...drawn, item, at: now });
        due.push(drawn.subject);
      }
    }
    if (due.length) this.changed.fire(due);
    if (waits.length) this.nextTick = setTimeout(() => this.update(), Math.min(...waits));
  }
}
