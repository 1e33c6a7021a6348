/** The box for a task, a follow-up or any other long text. Every keystroke goes to the extension, which keeps it. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { BoxState } from "../../src/pages/messages";
import { send } from "../host";
import "./box.css";
import { Chips } from "./Chips";

export function Keys() {
  return <span class="keys">{navigator.userAgent.includes("Mac") ? "⌘ Enter" : "Ctrl+Enter"}</span>;
}

export function useSubmitKeys(submit: () => void): void {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
      event.preventDefault();
      submit();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

/** The page's own text is ahead of the extension's, which replaces it only when it has been sent. */
export function useText(box: BoxState): [string, (text: string) => void] {
  const [typed, setTyped] = useState({ text: box.text, round: box.round });
  const setText = (text: string) => {
    setTyped({ text, round: box.round });
    send({ kind: "box", does: "type", text });
  };
  return [typed.round === box.round ? typed.text : box.text, setText];
}

interface Props {
  label: string;
  box: BoxState;
  text: string;
  onText: (text: string) => void;
  /** Whether it is for an agent, and so completes paths and takes attachments. */
  isMessage: boolean;
  placeholder?: string;
}

/** What follows an `@` that begins a word and ends at the caret. An address such as a@b is not one. */
const queryAt = (text: string, caret: number) => /(?:^|[\s([])@([^\s@"]*)$/.exec(text.slice(0, caret))?.[1];

function paste(event: ClipboardEvent): void {
  const { clipboardData } = event;
  // An office program copies a picture of the text along with the text.
  if (!clipboardData?.files.length || clipboardData.getData("text/plain")) return;
  event.preventDefault();
  for (const file of Array.from(clipboardData.files)) {
    const reader = new FileReader();
    reader.onload = () => {
      const base64 = (reader.result as string).replace(/^.*?,/, "");
      send({ kind: "box", does: "paste", name: file.name, base64, isImage: file.type.startsWith("image/") });
    };
    reader.readAsDataURL(file);
  }
}

export function MessageBox({ label, box, text, onText, isMessage, placeholder }: Props) {
  const area = useRef<HTMLTextAreaElement>(null);
  /** Where the caret was after the last keystroke. Null once it has moved, or the list was dismissed. */
  const [caret, setCaret] = useState<number | null>(null);
  const [chosen, setChosen] = useState(0);
  const query = isMessage && caret !== null ? queryAt(text, caret) : undefined;
  // The last list stays while the next is on its way, but nothing is taken from it by a key.
  const paths = query === undefined ? [] : (box.completion?.paths ?? []);

  useEffect(() => {
    const focus = () => area.current?.focus();
    focus();
    addEventListener("focus", focus);
    return () => removeEventListener("focus", focus);
  }, []);
  useLayoutEffect(() => {
    if (query !== undefined) send({ kind: "box", does: "complete", query });
    setChosen(0);
  }, [query]);

  const complete = (path: string) => {
    if (!area.current || caret === null || query === undefined) return;
    area.current.setRangeText(/\s/.test(path) ? `"${path}" ` : `${path} `, caret - query.length, caret, "end");
    onText(area.current.value);
    setCaret(null);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const { key, ctrlKey, metaKey, shiftKey, isComposing } = event;
    if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(key)) setCaret(null);
    if (!paths.length || ctrlKey || metaKey || shiftKey || isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: paths.length - 1 }[key];
    if (step !== undefined) setChosen((chosen + step) % paths.length);
    else if (key === "Escape") setCaret(null);
    else if (key !== "Enter" && key !== "Tab") return;
    else if (box.completion?.query === query) complete(paths[chosen] ?? "");
    event.preventDefault();
  };

  return (
    <div class="box">
      <textarea
        ref={area}
        aria-label={label}
        aria-autocomplete={isMessage ? "list" : undefined}
        aria-activedescendant={paths.length ? `path-${chosen}` : undefined}
        placeholder={placeholder}
        value={text}
        onInput={({ currentTarget: { value, selectionEnd } }) => {
          onText(value);
          setCaret(selectionEnd);
        }}
        onKeyDown={onKeyDown}
        onMouseDown={() => setCaret(null)}
        onBlur={() => setCaret(null)}
        onPaste={isMessage ? paste : undefined}
      />
      {paths.length > 0 && (
        <div class="over" style={{ top: -(area.current?.scrollTop ?? 0) }}>
          {/* An unseen copy of the text, which pushes the list below the caret's line. */}
          <span aria-hidden>{text.slice(0, caret ?? 0)}</span>
          <ul role="listbox" aria-label="Paths" onMouseDown={(event) => event.preventDefault()}>
            {paths.map((path, index) => (
              <li id={`path-${index}`} role="option" aria-selected={index === chosen} onClick={() => complete(path)}>
                {path}
              </li>
            ))}
          </ul>
        </div>
      )}
      {isMessage && <Chips chips={box.chips} canChange />}
    </div>
  );
}
