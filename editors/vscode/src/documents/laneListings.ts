/** The files of a lane's diff and their two sides, as the server last gave them. They follow the lane's later work. */

import * as vscode from "vscode";
import { messageOf } from "../actions/actions";
import { keepTwinLanguages } from "../diff/languages";
import { shows } from "../diff/proposals";
import type { ChangedFile, FileChange, LaneChanges } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";
import { serveAsFiles } from "./readOnlyFiles";

export const LANE = "fanlane-lane";

/** A lane against the snapshot, or against another lane. */
export interface Compared {
  run: string;
  lane: string;
  against?: string;
}

interface Side extends Compared {
  path: string;
  base: boolean;
}

interface Listing {
  /** How the run stood when it was asked for. */
  stamp: string;
  changes: Promise<LaneChanges>;
  /** The last that has arrived. */
  known?: LaneChanges;
  hasArrived?: true;
}

export const keyOf = ({ run, lane, against }: Compared) => [run, lane, against].join(" ");

/** Both sides have the real file's path, or the editor would call the change a rename. */
export function sideUri({ run, lane, against }: Compared, { uri, path }: ChangedFile, base: boolean): vscode.Uri {
  const side: Side = { run, lane, against, path, base };
  const file = vscode.Uri.parse(uri);
  // "Open File" would give a lane's notebook to the editor that runs its scripts.
  return file.with({ scheme: LANE, path: file.path.replace(/\.ipynb$/i, "$&.txt"), query: JSON.stringify(side) });
}

export function sideAt(uri: vscode.Uri): Side | undefined {
  return uri.scheme === LANE ? (JSON.parse(uri.query) as Side) : undefined;
}

/** Only there is a hunk's own change on the screen, to be decided. */
export function isLanesVersion(uri: vscode.Uri): boolean {
  const side = sideAt(uri);
  return side !== undefined && !side.base && !side.against;
}

/** A live file can be read at another moment than it was listed, so each is read again when the lane ends. */
function versionIn(changes: LaneChanges | undefined, { path }: Side): string | undefined {
  const version = changes?.files.find((file) => file.path === path)?.version;
  return changes?.live ? `live ${version ?? ""}` : version;
}

export class LaneListings {
  private readonly listings = new Map<string, Listing>();
  /** By URI, what that side was given, and for which version of its file. */
  private readonly served = new Map<string, { text: string; version: string | undefined }>();
  private readonly outdated = new vscode.EventEmitter<vscode.Uri>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly runs: Runs,
  ) {}

  register(): vscode.Disposable[] {
    return [
      serveAsFiles(LANE, (uri) => this.serve(uri), this.outdated.event),
      keepTwinLanguages(LANE, isLanesVersion),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === LANE) this.changed.fire();
      }),
    ];
  }

  /** Asks the server again if the run has moved on, or if told to: the user's own edits change a hunk's state too. */
  get(compared: Compared, again = false): Promise<LaneChanges> {
    const { run, lane, against } = compared;
    const [before, stamp] = [this.listings.get(keyOf(compared)), this.runs.stamp(run)];
    if (before?.stamp === stamp && !again) return before.changes;
    // After a reload, the server sends an older run's news only if it is asked to.
    if (!before) this.runs.open(run).catch(() => undefined);
    const changes = this.server.call("fanlane.changes", { run, lane, against });
    const listing: Listing = { stamp, changes, known: before?.known };
    this.listings.set(keyOf(compared), listing);
    const take = (known?: LaneChanges) => {
      // A lane can change its files faster than they are listed.
      const latest = this.listings.get(keyOf(compared));
      if (latest && !latest.hasArrived) latest.known = known;
      listing.hasArrived = true;
      this.renewSides();
    };
    // A lane that cannot be listed is gone, and each of its files then says so.
    changes.then(take, () => take());
    return changes;
  }

  /** The last that has arrived. It is set before a caller of `get` goes on. */
  known(compared: Compared): LaneChanges | undefined {
    return this.listings.get(keyOf(compared))?.known;
  }

  /** Undefined while the text on the screen is not the one that the hunks' lines are of. */
  fileShownBy(document: vscode.TextDocument): FileChange | undefined {
    const [file, served] = [this.fileAt(document.uri), this.served.get(document.uri.toString())];
    return served && served.version === this.versionAt(document.uri) && shows(document, served) ? file : undefined;
  }

  private fileAt(uri: vscode.Uri): FileChange | undefined {
    const side = sideAt(uri);
    return side && this.known(side)?.files.find(({ path }) => path === side.path);
  }

  private versionAt(uri: vscode.Uri): string | undefined {
    const side = sideAt(uri);
    return side && versionIn(this.known(side), side);
  }

  private async serve(uri: vscode.Uri): Promise<string> {
    const side = JSON.parse(uri.query) as Side;
    const listing = await this.get(side).catch(() => undefined);
    const version = versionIn(listing, side);
    // On a failure the editor would keep the earlier text, though the lane may have taken that change back.
    const content = this.server.call("fanlane.content", { ...side, for_display: true });
    const text = await content.then(
      ({ text }) => text,
      (error: unknown) => (listing?.live ? "" : messageOf(error)),
    );
    this.served.set(uri.toString(), { text, version });
    this.changed.fire();
    return text;
  }

  private renewSides(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      const served = this.served.get(uri.toString());
      if (served && served.version !== this.versionAt(uri)) this.outdated.fire(uri);
    }
    this.changed.fire();
  }
}
