import type { Action } from "../../src/protocol";
import { send } from "../host";

interface Props {
  actions: Action[];
  /** The ids that get a button of their own, most pressing first. The rest are under "More". */
  featured: string[];
  lane: string | null;
}

export function Buttons({ actions, featured, lane }: Props) {
  const shown = featured.flatMap((id) => actions.find((action) => action.id === id) ?? []).slice(0, 4);
  return (
    <div class="buttons">
      {shown.map(({ id, title }, index) => (
        <button
          key={id}
          class={`button ${index === 0 && !["cancel", "conversation", "combine", "again"].includes(id) ? "primary" : ""}`}
          onClick={() => send({ kind: "perform", lane, id })}
        >
          {title}
        </button>
      ))}
      <button key="more" class="button" onClick={() => send({ kind: "perform", lane, id: "more" })}>
        More…
      </button>
    </div>
  );
}
