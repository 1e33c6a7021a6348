import type { ComponentChildren } from "preact";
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

interface YesOrNoProps {
  label: string;
  /** Null leaves it to the configuration. */
  value: boolean | null;
  onPick: (value: boolean | null) => void;
}

export function YesOrNo({ label, value, onPick }: YesOrNoProps) {
  return (
    <Pick
      label={label}
      values={["yes", "no"]}
      value={value === null ? null : value ? "yes" : "no"}
      onPick={(picked) => onPick(picked ? picked === "yes" : null)}
    />
  );
}

interface TickProps {
  name: string;
  detail: string;
  isTicked: boolean;
  isUsable?: boolean;
  onTick: () => void;
  /** Controls that stand beside it. */
  children?: ComponentChildren;
}

export function Tick({ name, detail, isTicked, isUsable = true, onTick, children }: TickProps) {
  return (
    <div class="tick">
      <label>
        <input
          type="checkbox"
          aria-label={name}
          checked={isTicked}
          disabled={!isUsable && !isTicked}
          onChange={onTick}
        />
        <b class={isUsable ? "" : "muted"}>{name}</b>
        <span class="muted">{detail}</span>
      </label>
      {children}
    </div>
  );
}
