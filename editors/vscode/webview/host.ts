import type { PageEvent } from "../src/pages/messages";

const host = acquireVsCodeApi();

export function send(event: PageEvent): void {
  host.postMessage(event);
}

/** The extension is given this back when the page is restored after a reload. */
export function remember(run: string): void {
  host.setState({ run });
}
