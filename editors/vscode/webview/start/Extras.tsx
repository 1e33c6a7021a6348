/** Planning first, and which of the user's MCP servers the lanes get. */

import { useState } from "preact/hooks";
import type { McpOption, StartParams } from "../../src/protocol";

interface Props {
  servers: McpOption[];
  choice: Partial<StartParams>;
  onChange: (change: Partial<StartParams>) => void;
}

interface TickProps {
  name: string;
  detail: string;
  isTicked: boolean;
  isUsable?: boolean;
  onTick: () => void;
}

function Tick({ name, detail, isTicked, isUsable = true, onTick }: TickProps) {
  return (
    <div class="agent">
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
    </div>
  );
}

export function Extras({ servers, choice: { plan = false, mcp = [] }, onChange }: Props) {
  // One that was chosen last time stays in sight even if it is gone, so that it can be unticked.
  const [first] = useState(mcp);
  const gone = first.filter((name) => !servers.some((server) => server.name === name));
  const all = [...servers, ...gone.map((name) => ({ name, usable: false, detail: "no longer configured" }))];
  const toggled = (name: string) => (mcp.includes(name) ? mcp.filter((each) => each !== name) : [...mcp, name]);
  return (
    <div class="extras">
      <h2>Approach</h2>
      <Tick
        name="Plan first"
        detail="Lanes change nothing. You pick or edit one plan, and fan that out."
        isTicked={plan}
        onTick={() => onChange({ plan: !plan })}
      />
      {all.length > 0 && <h2>Your MCP servers</h2>}
      {all.map(({ name, usable, detail }) => (
        <Tick
          key={name}
          name={name}
          detail={detail}
          isTicked={mcp.includes(name)}
          isUsable={usable}
          onTick={() => onChange({ mcp: toggled(name) })}
        />
      ))}
    </div>
  );
}
