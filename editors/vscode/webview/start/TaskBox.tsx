import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { send } from "../host";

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

interface Props {
  label: string;
  text: string;
  onText: (text: string) => void;
}

/** Every keystroke goes to the extension, which keeps the draft if the page is closed. */
export function TaskBox({ label, text, onText }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    const focus = () => box.current?.focus();
    focus();
    addEventListener("focus", focus);
    return () => removeEventListener("focus", focus);
  }, []);
  return (
    <textarea
      ref={box}
      aria-label={label}
      value={text}
      onInput={({ currentTarget: { value } }) => {
        onText(value);
        send({ kind: "draft", text: value });
      }}
    />
  );
}
