import { useEffect } from "preact/hooks";
import type { RunState } from "../../src/pages/messages";
import { Notes } from "../Facts";
import { send } from "../host";
import { Buttons } from "./Buttons";
import { Graph } from "./Graph";
import { LaneSheet } from "./LaneSheet";
import { Previews } from "./Previews";
import { Question } from "./Question";
import { Referee } from "./Referee";
import "./run.css";
import { PlainTable, Ranking } from "./Tables";
import { UnneededHunks } from "./UnneededHunks";

export function RunPage({ origin: { lane: selected, tab }, view, actions, detail }: RunState) {
  useEffect(() => {
    // The sheet may have opened over the lane that was clicked.
    if (selected && document.activeElement?.matches("[data-lane]")) {
      document.activeElement.scrollIntoView({ block: "nearest" });
    }
  }, [selected]);
  if (!view)
    return <p class="gone muted">This run is not available. It was discarded, or the server is not running.</p>;

  const { comparison } = view;
  const isOver = view.run.state !== "running";
  const lane = view.run.lanes.find(({ id }) => id === selected);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Escape" || !lane) return;
    document.querySelector<HTMLElement>('.graph [aria-pressed="true"]')?.focus();
    send({ kind: "select", lane: null });
  };
  return (
    <div class="run" onKeyDown={onKeyDown}>
      <main>
        <header>
          <div>
            <h1 title={view.run.task}>{view.title}</h1>
            <p class="muted" aria-live="polite">
              {view.run.summary}
            </p>
          </div>
          <Buttons
            lane={null}
            actions={actions}
            featured={[
              "plans",
              "review",
              view.run.mix === "untested" ? "check" : "cancel",
              "commit",
              "combine",
              isOver ? "again" : "",
            ]}
          />
        </header>
        <section aria-label="Lineage">
          <Graph view={view} selected={selected} />
          <Notes notes={view.run.notes} />
        </section>
        <section>
          <h2>{comparison.settled ? "Comparison, best first" : "Comparison so far"}</h2>
          <p class={comparison.pick ? "pick" : "muted"} aria-live="polite">
            {comparison.headline}
          </p>
          <Ranking view={view} selected={selected} />
          <Notes notes={comparison.notes} />
        </section>
        {comparison.question && <Question question={comparison.question} />}
        {comparison.previews && <Previews previews={comparison.previews} lanes={view.run.lanes} />}
        <Referee comparison={comparison} />
        {comparison.grid && (
          <section>
            <h2>Each lane's new tests, run on every result</h2>
            <PlainTable table={comparison.grid} label="Cross-tests" />
          </section>
        )}
        {comparison.unneeded && <UnneededHunks unneeded={comparison.unneeded} />}
      </main>
      {lane && <LaneSheet lane={lane} tab={tab} detail={detail} />}
    </div>
  );
}
