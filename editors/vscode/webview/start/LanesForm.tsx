/** Edits a Choice. The server judges it: a bad value comes back as the plan's error. */

import { useState } from "preact/hooks";
import type { AgentOption, Choice, Options } from "../../src/protocol";
import { send } from "../host";
import { Devices } from "./Devices";
import { Extras } from "./Extras";
import { Field, Pick, Tick, YesOrNo, numeric, parts } from "./fields";
import { Grants } from "./Grants";
import { Previews } from "./Previews";
import { Spending } from "./Spending";

interface Props {
  options: Options;
  choice: Choice;
  onChoice: (choice: Choice) => void;
}

const nameOf = (agent: string) => agent.replace(/:.*/s, "");

export function LanesForm({ options, choice, onChoice }: Props) {
  const [first] = useState(choice);
  const set = (change: Partial<Choice>) => onChoice({ ...choice, ...change });
  const setAgent = (name: string, lanes: string[]) => {
    const order = (agent: string) => options.agents.findIndex((option) => option.name === nameOf(agent));
    const agents = [...choice.agents.filter((agent) => nameOf(agent) !== name), ...lanes];
    set({ agents: agents.sort((a, b) => order(a) - order(b)) });
  };
  const agentRow = (option: AgentOption) => (
    <Agent
      key={option.name}
      option={option}
      lanes={choice.agents.filter((agent) => nameOf(agent) === option.name)}
      onLanes={(lanes) => setAgent(option.name, lanes)}
    />
  );
  // One that was chosen last time stays in sight even if it is gone, so that it can be unticked.
  const remembered = new Set([...options.choice.agents, ...first.agents].map(nameOf));
  const gone = [...remembered]
    .filter((name) => !options.agents.some((option) => option.name === name))
    .map((name) => ({ name, usable: false, detail: "no longer configured", models: [] }));
  const ready = [...options.agents, ...gone].filter(({ name, usable }) => usable || remembered.has(name));
  const unready = options.agents.filter((option) => !ready.includes(option));
  const extras = choice.commands.length > 0 || choice.mix !== null || choice.ask !== null;
  const [unfolded] = useState(extras);
  return (
    <section aria-label="Lanes">
      <h2>Agents</h2>
      {ready.map(agentRow)}
      {unready.length > 0 && (
        <details open={ready.length === 0}>
          <summary>Not ready: {unready.map(({ name }) => name).join(", ")}</summary>
          {unready.map(agentRow)}
          <button class="link" onClick={() => send({ kind: "step", step: "agent" })}>
            Install an agent…
          </button>
          <button class="link" onClick={() => send({ kind: "step", step: "key" })}>
            Give a key…
          </button>
        </details>
      )}
      <Extras servers={options.mcp} choice={choice} onChange={set} />
      <div class="fields">
        <Field label="Lanes" hint="one each" value={choice.count} onText={(text) => set({ count: numeric(text) })} />
        <Pick
          label="Provider"
          values={options.providers}
          value={choice.providers.join(" + ")}
          onPick={(value) => set({ providers: parts(value, " + ") })}
        />
        <Pick
          label="Network"
          values={options.networks}
          value={choice.network}
          onPick={(value) => set({ network: value || null })}
        />
        <Field label="Time limit" value={choice.time_limit} onText={(text) => set({ time_limit: text || null })} />
        <Field label="Test command" wide value={choice.check} onText={(text) => set({ check: text || null })} />
      </div>
      <Devices choice={choice} onChange={set} />
      <Previews suggested={options.preview} choice={choice} onChange={set} />
      <Spending choice={choice} onChange={set} />
      <details open={unfolded}>
        <summary>More</summary>
        <div class="fields">
          <YesOrNo label="Ask me for permissions" value={choice.ask} onPick={(ask) => set({ ask })} />
          <Field
            label="Mix of tiers"
            hint={options.tiers.map((tier) => `${tier}=…`).join(",")}
            value={choice.mix}
            onText={(text) => set({ mix: text || null })}
          />
          <Pick
            label="Template"
            values={options.templates}
            value={choice.template}
            onPick={(value) => set({ template: value || null })}
          />
          <Commands commands={choice.commands} onCommands={(commands) => set({ commands })} />
        </div>
      </details>
      <Grants grants={choice} onChange={set} />
    </section>
  );
}

function Agent({
  option,
  lanes,
  onLanes,
}: {
  option: AgentOption;
  lanes: string[];
  onLanes: (lanes: string[]) => void;
}) {
  const { name, usable, detail, models } = option;
  const [text, setText] = useState(lanes.flatMap((lane) => lane.slice(name.length + 1) || []).join(", "));
  const lanesOf = (typed: string) => (typed.trim() ? parts(typed, ",").map((model) => `${name}:${model}`) : [name]);
  const chosen = lanes.length > 0;
  return (
    <Tick
      name={name}
      detail={detail}
      isTicked={chosen}
      isUsable={usable}
      onTick={() => onLanes(chosen ? [] : lanesOf(text))}
    >
      {chosen && models.length > 0 && (
        <>
          <input
            aria-label={`Models of ${name}`}
            title="Separate several models with commas, for a lane each"
            placeholder="default model"
            list={`models-${name}`}
            value={text}
            onInput={({ currentTarget: { value } }) => {
              setText(value);
              onLanes(lanesOf(value));
            }}
          />
          <datalist id={`models-${name}`}>
            {models.map((model) => (
              <option value={model} />
            ))}
          </datalist>
        </>
      )}
    </Tick>
  );
}

function Commands({ commands, onCommands }: { commands: string[]; onCommands: (commands: string[]) => void }) {
  const [texts, setTexts] = useState(commands);
  const boxes = texts.at(-1) === "" ? texts : [...texts, ""];
  return boxes.map((text, index) => (
    <label class="wide">
      {index === 0 && "Shell commands, each as a lane"}
      <textarea
        aria-label={`Shell command ${index + 1}`}
        value={text}
        onInput={({ currentTarget: { value } }) => {
          const next = boxes.with(index, value);
          setTexts(next);
          onCommands(next.filter((command) => command.trim()));
        }}
      />
    </label>
  ));
}
