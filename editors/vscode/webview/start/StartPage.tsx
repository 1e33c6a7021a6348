import { useLayoutEffect } from "preact/hooks";
import { counted } from "../../src/labels";
import type { StartState } from "../../src/pages/messages";
import type { Choice } from "../../src/protocol";
import { Chips } from "../box/Chips";
import { Keys, MessageBox, useSubmitKeys, useText } from "../box/MessageBox";
import { Facts, Notes } from "../Facts";
import { send, useRemembered } from "../host";
import { grantedBy } from "./Devices";
import { LanesForm } from "./LanesForm";
import { SetupSteps } from "./SetupSteps";
import "./start.css";

export function StartPage(state: StartState) {
  const { origin, box, options, plan, setup, working, error, ways, busy } = state;
  const [task, setTask] = useText(box);
  const [confirming, setConfirming] = useRemembered("confirming", false);
  const [edited, setEdited] = useRemembered<Choice | null>("choice", origin.choice);
  const choice = edited ?? options?.choice;

  useLayoutEffect(() => {
    if (confirming && choice) send({ kind: "plan", choice });
  }, [confirming, JSON.stringify(choice)]);

  const ready = confirming ? plan !== null && !busy : task.trim() !== "";
  const advance = () => {
    if (ready && confirming) send({ kind: "start" });
    else if (ready) setConfirming(true);
  };
  useSubmitKeys(advance);

  // Shell commands need only a sandbox, so with one of those the error is about something else.
  const lacksSandbox = setup?.steps.some(({ id, done }) => id === "sandbox" && !done);
  const isWanting = setup?.ready === false && (!confirming || (error && (lacksSandbox || !choice?.commands.length)));
  const steps = isWanting && <SetupSteps setup={setup} working={working} />;
  const failure = error && (
    <p class="error" role="alert">
      {error}
    </p>
  );

  if (!confirming) {
    return (
      <main class="form" key="task">
        <h2>Step 1 of 2</h2>
        <h1>What should the agents do?</h1>
        <MessageBox label="Task" box={box} text={task} onText={setTask} isMessage />
        {!options && failure}
        <div class="buttons">
          <button class="button primary" disabled={!ready} onClick={advance}>
            Choose lanes <Keys />
          </button>
        </div>
        {steps}
      </main>
    );
  }
  return (
    <main class="form wide" key="lanes">
      <h2>Step 2 of 2</h2>
      <h1>Confirm the lanes</h1>
      <blockquote tabIndex={0}>{task}</blockquote>
      <Chips chips={box.chips} canChange={false} />
      <div class="columns">
        {options && choice && <LanesForm options={options} choice={choice} onChoice={setEdited} />}
        <section class="plan" aria-label="Plan" aria-busy={busy} aria-live="polite">
          {steps || <h2>What will run</h2>}
          {plan ? <Facts rows={plan.rows} /> : !error && <p class="muted">Planning…</p>}
          {plan && <Notes notes={plan.notes} />}
          {!steps && failure}
          {choice && grantedBy(choice) && <p class="granted">Lanes get {grantedBy(choice)}.</p>}
          <div class="buttons">
            <button class="button primary" disabled={!ready} onClick={advance}>
              {plan ? `Start ${counted(plan.lanes, "lane")}` : "Start"} <Keys />
            </button>
            {(plan?.actions ?? (steps ? [] : ways)).map(({ title }) => (
              <button class="button" onClick={() => send({ kind: "perform", title })}>
                {title}
              </button>
            ))}
            <button class="button" onClick={() => setConfirming(false)}>
              Edit task
            </button>
          </div>
        </section>
      </div>
    </main>
  );
}
