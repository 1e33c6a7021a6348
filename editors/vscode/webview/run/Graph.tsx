import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { agentOf, tone } from "../../src/labels";
import type { Lane, RunView } from "../../src/protocol";
import { send } from "../host";
import { Badge } from "./Badge";
import "./graph.css";
import { type Box, isCompact, layOut, MIN_WIDTH } from "./layout";
import { onLaneKey } from "./keys";

export function Graph({ view, selected }: { view: RunView; selected: string | null }) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(MIN_WIDTH);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(Math.max(MIN_WIDTH, frame.current?.clientWidth ?? 0)));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const { lanes } = view.run;
  const { height, boxes, wires, labels } = layOut(view.lineage, width);
  const lit = (wire: (typeof wires)[number]) => selected !== null && wire.lanes.includes(selected);
  const tabStop = lanes.find(({ id }) => id === selected) ?? lanes[0];
  return (
    <div class="scrolling" ref={frame}>
      <div class={`graph ${isCompact(lanes.length) ? "compact" : ""}`} style={{ width, height }} onKeyDown={onLaneKey}>
        <svg width={width} height={height} aria-hidden="true">
          {[...wires.filter((wire) => !lit(wire)), ...wires.filter(lit)].map((wire) => (
            <path d={wire.path} class={`${wire.kind} ${lit(wire) ? "lit" : ""}`} />
          ))}
        </svg>
        {labels.map(({ text, kind, x, y, width }) => (
          <span class={`edge-label ${kind}`} title={text} style={{ left: x, bottom: height - y, width }}>
            {text}
          </span>
        ))}
        {boxes.map((box) => {
          const lane = lanes.find(({ id }) => box.node.kind === "lane" && id === box.node.lane);
          return lane ? (
            <LaneNode
              key={box.node.id}
              box={box}
              lane={lane}
              selected={lane.id === selected}
              tabStop={lane === tabStop}
            />
          ) : (
            <div
              key={box.node.id}
              class={`node ${box.node.kind}`}
              title={`${box.node.label}\n${box.node.detail}`}
              style={frameOf(box)}
            >
              <b class="clipped">{box.node.label}</b>
              <span class="clipped muted">{box.node.detail}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}

const frameOf = ({ x, y, width, height }: Box) => ({ left: x, top: y, width, height });

function LaneNode({ box, lane, selected, tabStop }: { box: Box; lane: Lane; selected: boolean; tabStop: boolean }) {
  return (
    <button
      class={`node lane ${tone(lane)}`}
      style={frameOf(box)}
      data-lane={lane.id}
      title={`${lane.id} ${agentOf(lane)}\n${lane.headline}`}
      aria-label={`Lane ${lane.id} ${agentOf(lane)}, ${lane.headline}`}
      aria-pressed={selected}
      tabIndex={tabStop ? 0 : -1}
      onClick={() => send({ kind: "select", lane: selected ? null : lane.id })}
    >
      <Badge lane={lane} />
      <b class="clipped">{lane.name}</b>
      <span class="clipped muted headline">{lane.headline}</span>
      {lane.check && (
        <span class={`check ${lane.check.state}`}>{lane.check.state === "passed" ? "✓ tests" : "✗ tests"}</span>
      )}
    </button>
  );
}
