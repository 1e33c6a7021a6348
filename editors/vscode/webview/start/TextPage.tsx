import { useState } from "preact/hooks";
import type { TextState } from "../../src/pages/messages";
import { send } from "../host";
import { Keys, TaskBox, useSubmitKeys } from "./TaskBox";

export function TextPage({ title, prompt, suggestions, draft }: TextState) {
  const [text, setText] = useState(draft);
  const submit = () => {
    if (text.trim()) send({ kind: "submit", text });
  };
  useSubmitKeys(submit);
  return (
    <main class="form">
      <h1>{title}</h1>
      <p class="prompt">{prompt}</p>
      <TaskBox label={prompt} text={text} onText={setText} />
      <div class="buttons">
        <button class="button primary" disabled={!text.trim()} onClick={submit}>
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
