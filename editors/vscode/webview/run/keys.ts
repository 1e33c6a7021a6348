import { send } from "../host";

const SHORTCUTS: Record<string, string> = { c: "conversation", t: "log", r: "review", d: "diff" };

/** For a group of elements with `data-lane`: arrows move among them, and a letter acts on the one in focus. */
export function onLaneKey(event: KeyboardEvent): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const lanes = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("[data-lane]")];
  const index = lanes.indexOf(event.target as HTMLElement);
  const lane = lanes[index]?.dataset.lane;
  if (!lane) return;
  const target = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: lanes.length - 1 }[event.key];
  const id = SHORTCUTS[event.key];
  if (target !== undefined) lanes[target]?.focus();
  else if (id) send({ kind: "perform", lane, id });
  else return;
  event.preventDefault();
}
