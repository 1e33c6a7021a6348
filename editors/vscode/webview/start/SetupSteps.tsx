/** What is left to do before an agent can run, each step with its buttons. */

import type { Setup } from "../../src/protocol";
import { send } from "../host";
import "./steps.css";

export function SetupSteps({ setup, working }: { setup: Setup; working: string | null }) {
  const next = setup.steps.find(({ done, actions }) => !done && actions.length > 0);
  return (
    <section class="steps" aria-label="Set-up">
      <h2>No agent can run yet</h2>
      <ol>
        {setup.steps.map((step) => (
          <li
            key={step.id}
            aria-label={`${step.title}, ${step.done ? "done" : "to do"}`}
            aria-busy={step.id === working}
          >
            <span class={`mark ${step.done ? "done" : ""}`} aria-hidden="true">
              {step.done && "✓"}
            </span>
            <p>
              <b>{step.title}</b> <span class="muted">{step.detail}</span>
            </p>
            {!step.done && step.actions.length > 0 && (
              <div class="buttons">
                {step.actions.map(({ title }, index) => (
                  <button
                    key={title}
                    class={`button ${step === next && index === 0 ? "primary" : ""}`}
                    disabled={working !== null}
                    onClick={() => send({ kind: "step", step: step.id, title })}
                  >
                    {title}
                  </button>
                ))}
              </div>
            )}
          </li>
        ))}
      </ol>
    </section>
  );
}
