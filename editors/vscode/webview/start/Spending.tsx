/** The budgets, and what may spend more without asking. */

import { useState } from "preact/hooks";
import type { Choice } from "../../src/protocol";
import { Field, YesOrNo, numeric } from "./fields";

interface Props {
  choice: Choice;
  onChange: (change: Partial<Choice>) => void;
}

const BUDGETS = [
  ["budget", "Each lane's budget, USD"],
  ["total_budget", "Total budget, USD"],
  ["referee_budget", "Automatic referee's budget, USD"],
] as const;

const dollars = (text: string) => numeric(text.replace(/^\$\s*(?=.)/, ""));

export function Spending({ choice, onChange }: Props) {
  const [unfolded] = useState(choice.retry !== null || BUDGETS.some(([name]) => choice[name] !== null));
  return (
    <details open={unfolded}>
      <summary>Spending</summary>
      <div class="fields">
        {BUDGETS.map(([name, label]) => (
          <Field label={label} value={choice[name]} onText={(text) => onChange({ [name]: dollars(text) })} />
        ))}
        <YesOrNo label="Retry a lane that breaks tests" value={choice.retry} onPick={(retry) => onChange({ retry })} />
      </div>
    </details>
  );
}
