/** All that is known of one lane, in a sheet below the graph. */

import { agentOf, counted } from "../../src/labels";
import type { Tab } from "../../src/pages/messages";
import type { Lane, LaneDetail } from "../../src/protocol";
import { Facts, Notes } from "../Facts";
import { send } from "../host";
import { Badge } from "./Badge";
import { Buttons } from "./Buttons";
import { PlainTable } from "./Tables";

const TABS = { Summary, Changes, Tests, Network, Authority };
const NAMES = Object.keys(TABS) as Tab[];
/** The actions that go with a tab, such as that which shows all of what it sums up. */
const OUTPUTS: Partial<Record<Tab, string[]>> = {
  Summary: ["allow", "log"],
  Tests: ["tests"],
  Network: ["allow", "network"],
};

export function LaneSheet({ lane, tab, detail }: { lane: Lane; tab: Tab; detail: LaneDetail | null }) {
  const setTab = (next: Tab) => send({ kind: "tab", tab: next });
  const Content = TABS[tab];
  const outputs = detail?.actions.filter(({ id }) => OUTPUTS[tab]?.includes(id));
  const onTabKey = (event: KeyboardEvent) => {
    const offset = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    const next = offset && NAMES.at((NAMES.indexOf((event.target as HTMLElement).id as Tab) + offset) % NAMES.length);
    if (!next) return;
    setTab(next);
    document.getElementById(next)?.focus();
  };
  return (
    <aside class="sheet" aria-label={`Lane ${lane.id}`}>
      <header>
        <Badge lane={lane} />
        <p class="clipped" title={`${agentOf(lane)}\n${lane.headline}`}>
          <b>{lane.name}</b> <span class="muted">{lane.headline}</span>
        </p>
        <Buttons
          lane={lane.id}
          actions={detail?.actions ?? []}
          featured={[
            "answer",
            "hand-back",
            "watch",
            "start-lane",
            "budget",
            "implement",
            "review",
            "diff",
            "conversation",
          ]}
        />
        <button
          class="close"
          aria-label="Close"
          title="Close (Escape)"
          onClick={() => send({ kind: "select", lane: null })}
        >
          ✕
        </button>
      </header>
      {lane.question && <p class="question">{lane.question.text}</p>}
      <div role="tablist" onKeyDown={onTabKey}>
        {NAMES.map((name) => (
          <button
            id={name}
            role="tab"
            aria-selected={name === tab}
            tabIndex={name === tab ? 0 : -1}
            onClick={() => setTab(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-labelledby={tab} tabIndex={0}>
        {detail && <Content {...detail} />}
        {outputs?.map(({ id, title }) => (
          <button key={id} class="link output" onClick={() => send({ kind: "perform", lane: lane.id, id })}>
            {title}
          </button>
        ))}
        {tab === "Summary" && <Notes notes={lane.notes} />}
      </div>
    </aside>
  );
}

function Summary(detail: LaneDetail) {
  return (
    <div class="summary">
      <Facts rows={detail.about} />
      <section>
        <h3>Changes</h3>
        <Changes {...detail} />
      </section>
    </div>
  );
}

function Authority({ card }: LaneDetail) {
  if (card.length === 0) return <p class="muted">The lane has no sandbox yet.</p>;
  return (
    <div class="card">
      {card.map(({ title, rows }) => (
        <section>
          <h3>{title}</h3>
          <Facts rows={rows} />
        </section>
      ))}
    </div>
  );
}

function Changes({ files, more_files }: LaneDetail) {
  if (files.length === 0) return <p class="muted">No file has changed.</p>;
  return (
    <ul class="files">
      {files.map(({ path, change }) => (
        <li key={path}>
          <span class={{ added: "up", deleted: "down", modified: "muted" }[change]}>{change}</span>
          <button class="link" onClick={() => send({ kind: "open", path })}>
            {path}
          </button>
        </li>
      ))}
      {more_files > 0 && <li class="muted">and {counted(more_files, "more file")}</li>}
    </ul>
  );
}

function Tests({ tests }: LaneDetail) {
  return tests.length ? <Facts rows={tests} /> : <p class="muted">No tests have run.</p>;
}

function Network({ network }: LaneDetail) {
  return network.rows.length ? <PlainTable table={network} label="Requests" /> : <p class="muted">No requests.</p>;
}
