import { useState } from "preact/hooks";

export const parts = (text: string, separator: string) => text.split(separator).flatMap((part) => part.trim() || []);
/** Anything that is not a number goes as it was typed, for the server to refuse. */
export const numeric = (text: string) =>
  text ? (Number.isFinite(Number(text)) ? Number(text) : (text as never)) : null;

interface FieldProps {
  label: string;
  value: string | number | null;
  hint?: string;
  wide?: boolean;
  onText: (text: string) => void;
}

/** Keeps its own text, so that "1." is not redrawn as "1" while it is being typed. */
export function Field({ label, value, hint = "default", wide, onText }: FieldProps) {
  const [text, setText] = useState(String(value ?? ""));
  return (
    <label class={wide ? "wide" : ""}>
      {label}
      <input
        placeholder={hint}
        value={text}
        onInput={({ currentTarget }) => {
          setText(currentTarget.value);
          onText(currentTarget.value.trim());
        }}
      />
    </label>
  );
}

interface PickProps {
  label: string;
  values: string[];
  value: string | null;
  onPick: (value: string) => void;
}

export function Pick({ label, values, value, onPick }: PickProps) {
  return (
    <label>
      {label}
      <select value={value ?? ""} onChange={({ currentTarget }) => onPick(currentTarget.value)}>
        {[...new Set(["", ...values, value ?? ""])].map((option) => (
          <option value={option}>{option || "default"}</option>
        ))}
      </select>
    </label>
  );
}
