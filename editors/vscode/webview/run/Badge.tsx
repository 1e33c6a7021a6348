import { STANDINGS, tone } from "../../src/labels";
import type { Lane } from "../../src/protocol";

/** A lane's letter, in the colour of its state. That of the pick is filled, and that of a lane with no changes is faint. */
export function Badge({ lane }: { lane: Lane }) {
  return (
    <span
      class={`badge ${tone(lane)}`}
      title={lane.standing ? `Lane ${lane.id}: ${STANDINGS[lane.standing]}` : undefined}
    >
      {lane.id}
    </span>
  );
}
