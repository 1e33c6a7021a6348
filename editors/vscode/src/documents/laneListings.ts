/** The files of a lane's diff and their two sides, as the server last gave them. They follow the lane's later work. */

import * as vscode from "vscode";
import { messageOf } from "../actions/actions";
import { keepTwinLanguages } from "../diff/languages";
import { shows } from "../diff/proposals";
import type { ChangedFile, FileChange, LaneChanges } from "../protocol";
import type { Runs } from "../runs/runs";
import type { Server } from "../server/server";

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
  revision: number;
  changes: Promise<LaneChanges>;
  /** The last that has arrived. */
  known?: LaneChanges;
}

const keyOf = ({ run, lane, against }: Compared) => [run, lane, against].join(" ");

/** Both sides have the real file's path, or the editor would call the change a rename. */
export function sideUri({ run, lane, against }: Compared, { uri, path }: ChangedFile, base: boolean): vscode.Uri {
  const side: Side = { run, lane, against, path, base };
  return vscode.Uri.parse(uri).with({ scheme: LANE, query: JSON.stringify(side) });
}

export function sideAt(uri: vscode.Uri): Side | undefined {
  return uri.scheme === LANE ? (JSON.parse(uri.query) as Side) : undefined;
}

/** Only there is a hunk's own change on the screen, to be decided. */
export function isLanesVersion(uri: vscode.Uri): boolean {
  const side = sideAt(uri);
  return side !== undefined && !side.base && !side.against;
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
      vscode.workspace.registerTextDocumentContentProvider(LANE, {
        onDidChange: this.outdated.event,
        provideTextDocumentContent: (uri) => this.serve(uri),
      }),
      keepTwinLanguages(LANE, isLanesVersion),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme === LANE) this.changed.fire();
      }),
    ];
  }

  /** Asks the server again if the run has moved on, or if told to: the user's own edits change a hunk's state too. */
  get(compared: Compared, again = false): Promise<LaneChanges> {
    const { run, lane, against } = compared;
    const [before, revision] = [this.listings.get(keyOf(compared)), this.runs.view(run)?.run.revision ?? 0];
    if (before && before.revision >= revision && !again) return before.changes;
    const changes = this.server.call("fanlane.changes", { run, lane, against });
    const listing: Listing = { revision, changes, known: before?.known };
    this.listings.set(keyOf(compared), listing);
    // A lane that cannot be listed is gone, and each of its files then says so.
    void changes
      .catch(() => undefined)
      .then((known) => {
        listing.known = known;
        this.renewSides();
      });
    return changes;
  }

  /** The last that has arrived. */
  known(compared: Compared): LaneChanges | undefined {
    return this.listings.get(keyOf(compared))?.known;
  }

  /** Undefined while the text on the screen is not the one that the hunks' lines are of. */
  fileShownBy(document: vscode.TextDocument): FileChange | undefined {
    const [file, served] = [this.fileAt(document.uri), this.served.get(document.uri.toString())];
    return served && served.version === file?.version && shows(document, served) ? file : undefined;
  }

  private fileAt(uri: vscode.Uri): FileChange | undefined {
    const side = sideAt(uri);
    return side && this.known(side)?.files.find(({ path }) => path === side.path);
  }

  private async serve(uri: vscode.Uri): Promise<string> {
    const side = JSON.parse(uri.query) as Side;
    const listing = await this.get(side).catch(() => undefined);
    const version = listing?.files.find(({ path }) => path === side.path)?.version;
    // On a failure the editor would keep the earlier text, though the lane may have taken that change back.
    const content = this.server.call("fanlane.content", { ...side, for_display: true });
    const text = await content.then(({ text }) => text, messageOf);
    this.served.set(uri.toString(), { text, version });
    this.changed.fire();
    return text;
  }

  private renewSides(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      const served = this.served.get(uri.toString());
      if (served && served.version !== this.fileAt(uri)?.version) this.outdated.fire(uri);
    }
    this.changed.fire();
  }
}
