/** A hunk as a read-only diff. New, deleted, renamed and binary files are reviewed here. */

import * as vscode from "vscode";
import type { Server } from "../server/server";
import type { Place, Review } from "./review";

export const HUNK_SCHEME = "fanlane-hunk";

interface Address {
  run: string;
  hunk: string;
  file: string;
}

export function diffUri({ file, shown, uri }: Place): vscode.Uri {
  const address: Address = { run: file.run, hunk: shown.id, file: uri.toString() };
  return vscode.Uri.from({ scheme: HUNK_SCHEME, path: `/${file.path}.diff`, query: JSON.stringify(address) });
}

/** The places that a document shows: those of a file, or the one that a diff is about. */
export function placesIn(review: Review, { uri }: vscode.TextDocument): Place[] {
  if (uri.scheme !== HUNK_SCHEME) return review.places(uri);
  const { hunk, file } = JSON.parse(uri.query) as Address;
  const place = review.placeOf(vscode.Uri.parse(file), hunk);
  const shown = place?.alternatives.find(({ id }) => id === hunk);
  return place && shown ? [{ ...place, shown, folded: false }] : [];
}

/** The user's file that a document is about. */
export function fileOf({ uri }: vscode.TextDocument): vscode.Uri {
  return uri.scheme === HUNK_SCHEME ? vscode.Uri.parse((JSON.parse(uri.query) as Address).file) : uri;
}

export function provideHunkDiffs(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(HUNK_SCHEME, {
    provideTextDocumentContent: async (uri) => {
      const { run, hunk } = JSON.parse(uri.query) as Address;
      const reply = await server.call("fanlane.diff", { run, hunk });
      return reply.document?.text ?? reply.message;
    },
  });
}
