/** Pictures of each lane's app. A suggested command is only ever filled in by a click. */

import { useState } from "preact/hooks";
import type { Choice } from "../../src/protocol";
import { Field, Tick } from "./fields";

interface Props {
  suggested: string | null;
  choice: Choice;
  onChange: (change: Partial<Choice>) => void;
}

export function Previews({ suggested, choice: { preview, pages }, onChange }: Props) {
  const [unfolded] = useState(preview !== null || pages.length > 0);
  // A field keeps its own text, so it is made anew when the suggestion is taken.
  const [timesTaken, setTimesTaken] = useState(0);
  const offered = preview === null && suggested;
  const isOff = preview === "";
  return (
    <details open={unfolded}>
      <summary>Previews{offered && `: ${suggested} could serve this app`}</summary>
      {!isOff && (
        <div class="fields">
          <Field
            key={timesTaken}
            label="Preview command"
            value={preview}
            onText={(text) => onChange({ preview: text || null })}
          />
          <Field
            label="Pages to photograph"
            hint="default, or: /, /cart"
            value={pages.join(", ")}
            onText={(text) => onChange({ pages: text.trim() ? [text.trim()] : [] })}
          />
        </div>
      )}
      {offered && (
        <button
          class="link"
          onClick={() => {
            onChange({ preview: suggested });
            setTimesTaken(timesTaken + 1);
          }}
        >
          Use {suggested}
        </button>
      )}
      <Tick
        name="No previews"
        detail="Takes no pictures, even if the configuration has a command."
        isTicked={isOff}
        onTick={() => onChange({ preview: isOff ? null : "", pages: [] })}
      />
    </details>
  );
}
