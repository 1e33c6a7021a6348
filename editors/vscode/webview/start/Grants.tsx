/** What lanes get beyond the usual. None of it is remembered, so that each run's grants are asked for anew. */

import { useState } from "preact/hooks";
import type { StartParams } from "../../src/protocol";
import { Field, Pick, numeric, parts } from "./fields";

interface Props {
  grants: Partial<StartParams>;
  onChange: (change: Partial<StartParams>) => void;
}

const LISTS = { allow_hosts: "Allowed hosts", credentials: "Credentials", include: "Ignored files", images: "Images" };
const PORTS = { allow_ports: "Allowed host ports", publish: "Published ports" };
const TEXTS = { setup: "Set-up command", memory: "Memory limit", disk: "Disk limit", revision: "Start from revision" };
const SWITCHES = { keep_sandbox: "Keep the sandboxes", direct: "Write directly to original" };

const entries = <T extends object>(labels: T) => Object.entries(labels) as [keyof T & string, string][];

export function Grants({ grants, onChange }: Props) {
  const [unfolded] = useState(
    Object.keys({ ...LISTS, ...PORTS, ...TEXTS, ...SWITCHES }).some((name) => name in grants),
  );
  return (
    <details open={unfolded}>
      <summary>For this run only</summary>
      <div class="fields">
        {entries(LISTS).map(([name, label]) => (
          <Field
            label={label}
            value={grants[name]?.join(", ") ?? null}
            onText={(text) => onChange({ [name]: parts(text, ",") })}
          />
        ))}
        {entries(PORTS).map(([name, label]) => (
          <Field
            label={label}
            value={grants[name]?.join(", ") ?? null}
            onText={(text) => onChange({ [name]: parts(text, ",").map(numeric) })}
          />
        ))}
        {entries(TEXTS).map(([name, label]) => (
          <Field label={label} value={grants[name] ?? null} onText={(text) => onChange({ [name]: text || null })} />
        ))}
        {entries(SWITCHES).map(([name, label]) => (
          <Pick
            label={label}
            values={["yes"]}
            value={grants[name] ? "yes" : null}
            onPick={(value) => onChange({ [name]: value === "yes" })}
          />
        ))}
      </div>
    </details>
  );
}
