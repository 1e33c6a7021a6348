import type { OpenQuestion } from "../../src/protocol";
import { Facts } from "../Facts";
import { send } from "../host";

export function Question({ question: { text, place, source, sides, answers } }: { question: OpenQuestion }) {
  return (
    <section class="open-question" aria-label="Question">
      <h2>The best lanes contradict each other</h2>
      <p>{text}</p>
      {source && <p class="muted">{place}</p>}
      {source && <pre>{source}</pre>}
      <Facts rows={sides} />
      <div class="buttons">
        {answers.map(({ id, title }) => (
          <button key={id} class="button" onClick={() => send({ kind: "perform", lane: null, id })}>
            {title}
          </button>
        ))}
      </div>
    </section>
  );
}
