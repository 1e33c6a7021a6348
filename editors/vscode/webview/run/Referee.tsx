import type { Comparison } from "../../src/protocol";
import { send } from "../host";

export function Referee({ comparison: { referee_offer: offer, referees } }: { comparison: Comparison }) {
  if (!offer && !referees.length) return null;
  return (
    <section class="referee" aria-label="Referee">
      <h2>Referee</h2>
      {referees.map(({ lane, title, finding, opinion, actions }) => (
        <div key={lane}>
          <p>
            <strong>{title}</strong>: {finding}
          </p>
          {opinion && <p class="muted">Its opinion, which does not count:</p>}
          {opinion && <blockquote>{opinion}</blockquote>}
          <div class="buttons">
            {actions.map(({ id, title }) => (
              <button key={id} class="button" onClick={() => send({ kind: "perform", lane, id })}>
                {title}
              </button>
            ))}
          </div>
        </div>
      ))}
      {offer && <p>{offer}</p>}
      {offer && (
        <button class="button" onClick={() => send({ kind: "perform", lane: null, id: "referee" })}>
          Start a referee…
        </button>
      )}
    </section>
  );
}
