/** Shows a step that the user waits for, such as an install, in a notification with its share done and Cancel. */

import * as vscode from "vscode";
import type { WorkDoneProgressBegin, WorkDoneProgressEnd, WorkDoneProgressReport } from "vscode-languageclient/node";

type News = WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd;

export const isStep = (token: string | number) => String(token).startsWith("fanlane/step/");

export class StepProgress {
  private readonly shown = new Map<string | number, (news: WorkDoneProgressReport | WorkDoneProgressEnd) => void>();

  take(token: string | number, news: News, cancel: () => unknown): void {
    if (news.kind !== "begin") {
      this.shown.get(token)?.(news);
      return;
    }
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: news.title,
      cancellable: news.cancellable,
    };
    void vscode.window.withProgress(options, (progress, cancelling) => {
      cancelling.onCancellationRequested(cancel);
      let share = 0;
      return new Promise<void>((resolve) => {
        this.shown.set(token, (next) => {
          if (next.kind === "end") {
            this.shown.delete(token);
            resolve();
          } else {
            const increment = next.percentage === undefined ? undefined : next.percentage - share;
            progress.report({ message: next.message === news.title ? undefined : next.message, increment });
            share = next.percentage ?? share;
          }
        });
      });
    });
  }

  /** For a server that has stopped. */
  endAll(): void {
    for (const tell of this.shown.values()) tell({ kind: "end" });
  }
}
