import { useState } from "preact/hooks";
import type { PageEvent } from "../src/pages/messages";

const host = acquireVsCodeApi<Record<string, unknown>>();

export function send(event: PageEvent): void {
  host.postMessage(event);
}

/** VS Code keeps this across a reload, and gives it to the extension too, to restore the page from. */
export function remember(name: string, value: unknown): void {
  host.setState({ ...host.getState(), [name]: value });
}

/** Like `useState`, but the value outlives a reload. */
export function useRemembered<T>(name: string, first: T): [T, (value: T) => void] {
  const [value, setValue] = useState((host.getState()?.[name] as T | undefined) ?? first);
  return [
    value,
    (next) => {
      remember(name, next);
      setValue(next);
    },
  ];
}
