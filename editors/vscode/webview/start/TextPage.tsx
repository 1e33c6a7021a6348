import type { TextState } from "../../src/pages/messages";
import { Keys, MessageBox, useSubmitKeys, useText } from "../box/MessageBox";
import { send } from "../host";

export function TextPage({ title, run, input, box, busy }: TextState) {
  const [text, setText] = useText(box);
  const ready = !busy && (input.may_be_empty || text.trim() !== "");
  const submit = () => {
    if (ready) send({ kind: "submit" });
  };
  useSubmitKeys(submit);
  const isMessage = input.kind === "message";
  return (
    <main class="form" aria-busy={busy}>
      <h1>{title}</h1>
      {run && <p class="muted">{run}</p>}
      <p class="prompt">{input.prompt}</p>
      <MessageBox label={input.prompt} box={box} text={text} onText={setText} isMessage={isMessage} />
      <div class="buttons">
        <button class="button primary" disabled={!ready} onClick={submit}>
          {isMessage ? "Send" : "Go on"} <Keys />
        </button>
        {input.options.map((suggestion) => (
          <button class="button" disabled={busy} onClick={() => send({ kind: "submit", suggestion })}>
            {suggestion}
          </button>
        ))}
      </div>
    </main>
  );
}
