import type { Unneeded } from "../../src/protocol";
import { send } from "../host";

export function UnneededHunks({ unneeded: { text, hunks, actions } }: { unneeded: Unneeded }) {
  return (
    <section class="unneeded" aria-label="Hunks that no test needs">
      <h2>Hunks that no test needs</h2>
      <p class={hunks ? "" : "muted"} aria-live="polite">
        {text}
      </p>
      <div class="buttons">
        {actions.map(({ id, title }) => (
          <button key={id} class="button" onClick={() => send({ kind: "perform", lane: null, id })}>
            {title}
          </button>
        ))}
      </div>
    </section>
  );
}
