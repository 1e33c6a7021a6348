import type { Chip } from "../../src/pages/messages";
import { send } from "../host";

const KINDS: Record<Chip["kind"], string> = {
  file: "File",
  selection: "Selection",
  image: "Image",
  diagnostics: "Problems",
  test: "Test",
};

/** What is attached. A click shows one. */
export function Chips({ chips, canChange }: { chips: Chip[]; canChange: boolean }) {
  if (!canChange && !chips.length) return null;
  return (
    <ul class="context" aria-label="Attachments">
      {chips.map(({ kind, label, start }, index) => (
        <li class="chip">
          <button class="clipped" title={start || label} onClick={() => send({ kind: "box", does: "show", index })}>
            <span class="muted">{KINDS[kind]}</span> {label}
          </button>
          {canChange && (
            <button aria-label={`Remove ${label}`} onClick={() => send({ kind: "box", does: "detach", index })}>
              ✕
            </button>
          )}
        </li>
      ))}
      {canChange && (
        <li>
          <button class="link" onClick={() => send({ kind: "box", does: "pick" })}>
            Attach…
          </button>
          {!chips.length && <span class="muted"> or paste an image. @ completes a path.</span>}
        </li>
      )}
    </ul>
  );
}
