import { tone } from "../../src/labels";
import type { Lane } from "../../src/protocol";

/** A lane's letter, in the colour of its state. */
export function Badge({ lane }: { lane: Lane }) {
  return <span class={`badge ${tone(lane)}`}>{lane.id}</span>;
}
