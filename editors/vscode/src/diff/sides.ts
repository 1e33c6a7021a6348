/** The two sides of a whole-file hunk, read-only: as text, or as the bytes of an image or a notebook. */

import * as vscode from "vscode";
import { messageOf } from "../actions/actions";
import { serveAsFiles } from "../documents/readOnlyFiles";
import type { Place } from "../review/review";
import type { Server } from "../server/server";
import { keepTwinLanguages } from "./languages";
import { inertNotebook } from "./notebook";

export const TEXT = "fanlane-hunk";
export const PREVIEW = "fanlane-preview";

/** The old side is the user's file as it is, and the new side is what accepting the hunk makes of that. */
export interface Address {
  run: string;
  lane: string;
  hunk: string;
  path: string;
  side: "old" | "new" | "patch";
  /** Whether it is the right side of a diff. */
  isCompared: boolean;
  /** The editor keeps what it has read, though the user's file may change between two looks. */
  look: number;
}

export function sideOf(
  { file, shown, uri }: Place,
  scheme: string,
  view: Pick<Address, "side" | "isCompared" | "look">,
) {
  const { side } = view;
  const [lane = ""] = shown.lanes;
  const address: Address = { run: file.run, lane, hunk: shown.id, path: shown.path, ...view };
  // An image's preview cannot load a URI that has a query.
  const prefix = ["", file.run, lane, shown.id, view.look, side].join("/");
  if (scheme === PREVIEW) return uri.with({ scheme, path: prefix + uri.path });
  return uri.with({ scheme, path: uri.path + (side === "patch" ? ".diff" : ""), query: JSON.stringify(address) });
}

export function addressOf(uri: vscode.Uri | undefined): Address | undefined {
  if (uri?.scheme === TEXT) return JSON.parse(uri.query) as Address;
  if (uri?.scheme !== PREVIEW) return undefined;
  const [, run = "", lane = "", hunk = "", look, side] = uri.path.split("/");
  const { path } = fileAt(uri);
  return { run, lane, hunk, path, side: side === "old" ? side : "new", isCompared: false, look: Number(look) };
}

/** The user's file that a side is about. */
export function fileAt(uri: vscode.Uri): vscode.Uri {
  const suffix = uri.scheme === TEXT && addressOf(uri)?.side === "patch" ? /\.diff$/ : "";
  const path = uri.path.replace(uri.scheme === PREVIEW ? /^(\/[^/]*){5}/ : suffix, "");
  return uri.with({ scheme: "file", path, query: "" });
}

export class Sides {
  /** VS Code asks for a file's size and its bytes several times over as it opens it. */
  private readonly recent = new Map<string, Promise<Uint8Array | undefined>>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable[] {
    const never = new vscode.EventEmitter<never>();
    const refuse = (uri: vscode.Uri) => {
      throw vscode.FileSystemError.NoPermissions(uri);
    };
    const readFile = async (uri: vscode.Uri) => {
      const bytes = await this.preview(uri);
      if (!bytes) throw vscode.FileSystemError.FileNotFound(uri);
      return bytes;
    };
    const files: vscode.FileSystemProvider = {
      onDidChangeFile: never.event,
      watch: () => vscode.Disposable.from(),
      stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await readFile(uri)).length }),
      readFile,
      readDirectory: () => [],
      createDirectory: refuse,
      writeFile: refuse,
      delete: refuse,
      rename: refuse,
    };
    return [
      vscode.workspace.registerFileSystemProvider(PREVIEW, files, { isReadonly: true, isCaseSensitive: true }),
      serveAsFiles(TEXT, (uri) => this.text(JSON.parse(uri.query) as Address).catch(messageOf), never.event),
      keepTwinLanguages(TEXT, (uri) => addressOf(uri)?.isCompared === true),
    ];
  }

  /** Undefined for what can only be shown as text. */
  preview(uri: vscode.Uri): Promise<Uint8Array | undefined> {
    const address = addressOf(uri);
    if (!address) return Promise.resolve(undefined);
    const bytes = this.recent.get(uri.path) ?? this.fetch(address);
    this.recent.set(uri.path, bytes);
    bytes.catch(() => this.recent.delete(uri.path));
    for (const earlier of [...this.recent.keys()].slice(0, -2)) this.recent.delete(earlier);
    return bytes;
  }

  private async fetch({ run, lane, hunk, path, side }: Address): Promise<Uint8Array | undefined> {
    const params = { run, lane, hunk, path, base: side === "old", exact: true };
    const { base64 } = await this.server.call("fanlane.content", params);
    if (!base64) return undefined;
    const bytes = Buffer.from(base64, "base64");
    if (!/\.ipynb$/i.test(path)) return bytes;
    const notebook = inertNotebook(bytes.toString());
    return notebook === undefined ? undefined : Buffer.from(notebook);
  }

  private async text({ run, lane, hunk, path, side }: Address): Promise<string> {
    if (side === "patch") {
      const reply = await this.server.call("fanlane.diff", { run, hunk });
      return reply.document?.text ?? reply.message;
    }
    const params = { run, lane, hunk, path, base: side === "old", for_display: true };
    return (await this.server.call("fanlane.content", params)).text;
  }
}
