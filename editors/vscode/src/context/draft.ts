/** A text that is being written, and what is attached to it. Both are kept until it has been sent. */

import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import type { Attachment } from "../protocol";
import { attached, type Attached } from "./sources";

export class Draft {
  text: string;
  attached: Attached[];
  private readonly changed = new vscode.EventEmitter<void>();
  /** Anything but typing has changed it. */
  readonly onChange = this.changed.event;
  /** Counts the times that its text was cleared. */
  round = 0;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly key: string,
    first = "",
  ) {
    this.text = context.workspaceState.get(key, first);
    this.attached = context.workspaceState.get(`attached to ${key}`, []);
  }

  type(text: string): void {
    this.text = text;
    void this.context.workspaceState.update(this.key, text);
  }

  attach(more: Attached[]): void {
    const all = [...this.attached, ...more];
    this.keep([...new Map(all.map((each) => [JSON.stringify(each), each])).values()]);
  }

  /** It goes to a file, as all of the extension's stored state is written again on each keystroke. */
  paste(name: string, base64: string, isImage: boolean): void {
    const label = basename(name) || "pasted";
    const pasted = join(this.context.globalStorageUri.fsPath, "pasted", randomUUID(), label);
    mkdirSync(dirname(pasted), { recursive: true, mode: 0o700 });
    writeFileSync(pasted, base64, "base64");
    this.attach([{ ...attached(label, isImage ? "image" : "file", { name: label }), pasted }]);
  }

  detach(gone: Attached[]): void {
    for (const { pasted } of gone) if (pasted) rmSync(dirname(pasted), { recursive: true, force: true });
    this.keep(this.attached.filter((each) => !gone.includes(each)));
  }

  /** A file goes as the user sees it, with its unsaved edits. */
  attachments(): Attachment[] {
    return this.attached.map(({ attachment, pasted }) => {
      if (pasted) return { ...attachment, base64: readFileSync(pasted, "base64") };
      const open = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === attachment.uri);
      return attachment.kind === "file" && open?.isDirty ? { ...attachment, text: open.getText() } : attachment;
    });
  }

  /** Returns what to call once this much is sent. Whatever was typed or attached meanwhile stays. */
  sending(withAttachments: boolean): () => void {
    const [text, sent] = [this.text, withAttachments ? this.attached : []];
    return () => {
      if (this.text === text) {
        [this.text, this.round] = ["", this.round + 1];
        void this.context.workspaceState.update(this.key, undefined);
      }
      this.detach(sent);
    };
  }

  private keep(all: Attached[]): void {
    this.attached = all;
    void this.context.workspaceState.update(`attached to ${this.key}`, all.length ? all : undefined);
    this.changed.fire();
  }
}
