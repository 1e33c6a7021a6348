/**
 * Tells VS Code of only those rows of the runs tree that have changed. To redraw a row, it replaces the buttons of that
 * row and of all below it in the tree, and a click that has begun on one of them is lost.
 */

import * as vscode from "vscode";
import type { Subject } from "./runs";

export interface Row {
  id: string;
  parent: string | undefined;
  subject: Subject;
  item: vscode.TreeItem;
  /** The command that a click on the row runs, with the subject. */
  opens: string;
}

/** VS Code knows a row by this object, and passes it to the row's commands, so it is never replaced. */
type Element = Subject & { row: string };

interface Drawn extends Row {
  readonly element: Element;
  readonly opener: vscode.Disposable;
}

const openerOf = (id: string) => `_fanlane.open.${id}`;
const same = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);
const childrenOf = (rows: Map<string, Drawn>, id: string | undefined) =>
  [...rows.values()].filter(({ parent }) => parent === id).map(({ element }) => element);

export class Rows implements vscode.TreeDataProvider<Element>, vscode.Disposable {
  private drawn = new Map<string, Drawn>();
  private readonly changed = new vscode.EventEmitter<Element[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;

  getChildren(parent?: Element): Element[] {
    return childrenOf(this.drawn, parent?.row);
  }

  getTreeItem({ row: id }: Element): vscode.TreeItem {
    // A command of its own, because one with arguments fails for a moment whenever its row is redrawn.
    return Object.assign({ id, command: { title: "Show", command: openerOf(id) } }, this.drawn.get(id)?.item);
  }

  show(rows: Row[]): void {
    const before = this.drawn;
    this.drawn = new Map(rows.map((row) => [row.id, { ...(before.get(row.id) ?? begin(row)), ...row }]));
    for (const [id, { opener }] of before) if (!this.drawn.has(id)) opener.dispose();

    const added = rows.filter(({ id }) => !before.has(id));
    const removed = [...before.values()].filter(({ id }) => !this.drawn.has(id));
    const parents = new Set([...added, ...removed].map(({ parent }) => parent));
    const due = [...this.drawn.values()].filter(
      ({ id, item }) => before.has(id) && (parents.has(id) || !same(item, before.get(id)?.item)),
    );
    if (!same(childrenOf(before, undefined), childrenOf(this.drawn, undefined))) this.changed.fire(undefined);
    else if (due.length) this.changed.fire(due.map(({ element }) => element));
  }

  dispose(): void {
    for (const { opener } of this.drawn.values()) opener.dispose();
  }
}

function begin({ id, subject, opens }: Row): Pick<Drawn, "element" | "opener"> {
  const open = () => vscode.commands.executeCommand(opens, subject);
  return { element: { ...subject, row: id }, opener: vscode.commands.registerCommand(openerOf(id), open) };
}
