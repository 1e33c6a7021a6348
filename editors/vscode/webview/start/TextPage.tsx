import { useState } from "preact/hooks";
import type { TextState } from "../../src/pages/messages";
import { send } from "../host";
import { Keys, TaskBox, useSubmitKeys } from "./TaskBox";

export function TextPage({ title, run, prompt, suggestions, mayBeEmpty, draft }: TextState) {
  const [text, setText] = useState(draft);
  const ready = mayBeEmpty || text.trim() !== "";
  const submit = () => {
    if (ready) send({ kind: "submit", text });
  };
  useSubmitKeys(submit);
  return (
    <main class="form">
      <h1>{title}</h1>
      {run && <p class="muted">{run}</p>}
      <p class="prompt">{prompt}</p>
      <TaskBox label={prompt} text={text} onText={setText} />
      <div class="buttons">
        <button class="button primary" disabled={!ready} onClick={submit}>
          Send <Keys />
        </button>
        {suggestions.map((suggestion) => (
          <button class="button" onClick={() => send({ kind: "submit", text: suggestion })}>
            {suggestion}
          </button>
        ))}
      </div>
    </main>
  );
}
