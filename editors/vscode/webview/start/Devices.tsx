/** A browser and the GPU. These grants are remembered, so one that is on is also named beside the start button. */

import { useState } from "preact/hooks";
import type { Choice } from "../../src/protocol";
import { Tick } from "./fields";

interface Props {
  choice: Choice;
  onChange: (change: Partial<Choice>) => void;
}

export const grantedBy = ({ browser, gpu }: Choice) =>
  [browser && "a browser", gpu && "the GPU"].filter(Boolean).join(" and ");

export function Devices({ choice, onChange }: Props) {
  const { browser, gpu } = choice;
  const [unfolded] = useState(browser || gpu);
  return (
    <details open={unfolded}>
      <summary>Browser and GPU</summary>
      <Tick
        name="Browser"
        detail="Agents drive a Chromium with none of your logins, and you can watch."
        isTicked={browser}
        onTick={() => onChange({ browser: !browser })}
      />
      <Tick
        name="GPU"
        detail="Lanes can use this machine's GPU, and so reach its driver."
        isTicked={gpu}
        onTick={() => onChange({ gpu: !gpu })}
      />
    </details>
  );
}
