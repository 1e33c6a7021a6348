/** How the lanes go about the task, and which of the user's MCP servers the lanes get. */

import { useState } from "preact/hooks";
import type { McpOption, StartParams } from "../../src/protocol";
import { Tick } from "./fields";

interface Props {
  servers: McpOption[];
  choice: Partial<StartParams>;
  onChange: (change: Partial<StartParams>) => void;
}

export function Extras({ servers, choice: { plan = false, until_pass = false, mcp = [] }, onChange }: Props) {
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
      <Tick
        name="Until one passes"
        detail="Lanes start in turn, the cheapest first, until the tests bear one out."
        isTicked={until_pass}
        onTick={() => onChange({ until_pass: !until_pass })}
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
