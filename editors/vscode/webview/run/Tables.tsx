import type { Lane, Phrase, RunView, Table } from "../../src/protocol";
import { send } from "../host";
import { Badge } from "./Badge";
import { onLaneKey } from "./keys";

const COLOURS: Partial<Record<Phrase["tone"], string>> = { good: "up", bad: "down", warning: "down" };

function Cell({ text, tone = "plain" }: { text: string; tone: Phrase["tone"] | undefined }) {
  if (tone !== "size") return <td class={COLOURS[tone] ?? ""}>{text}</td>;
  const [added, removed] = text.split(" ");
  return (
    <td class="size">
      <span class="up">{added}</span> <span class="down">{removed}</span>
    </td>
  );
}

function Head({ columns }: { columns: string[] }) {
  return (
    <thead>
      <tr>
        {columns.map((column) => (
          <th scope="col">{column}</th>
        ))}
      </tr>
    </thead>
  );
}

export function PlainTable({ table, label }: { table: Table; label: string }) {
  return (
    <div class="scrolling">
      <table aria-label={label} class="plain">
        <Head columns={table.columns} />
        <tbody>
          {table.rows.map(({ cells, tones }) => (
            <tr>
              {cells.map((text, column) => (
                <Cell text={text} tone={tones[column]} />
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Ranking({ view, selected }: { view: RunView; selected: string | null }) {
  const { table, verdicts } = view.comparison;
  const lanes = new Map<string | null, Lane>(view.run.lanes.map((lane) => [lane.id, lane]));
  return (
    <div class="scrolling">
      <table aria-label="Comparison" class="ranking" onKeyDown={onLaneKey}>
        <Head columns={table.columns} />
        {table.rows.map(({ lane: id, cells, tones }, index) => {
          const lane = lanes.get(id);
          const reason = verdicts.find((verdict) => verdict.lane === id)?.reason;
          return (
            <tbody
              key={id}
              class={id === selected ? "selected" : ""}
              onClick={() => send({ kind: "select", lane: id })}
            >
              <tr>
                {cells.map((text, column) =>
                  lane && column === 0 ? (
                    <th scope="row" rowSpan={reason ? 2 : 1}>
                      <button data-lane={id} aria-label={`Lane ${lane.id}`} tabIndex={index === 0 ? 0 : -1}>
                        <Badge lane={lane} />
                      </button>
                    </th>
                  ) : (
                    <Cell text={text} tone={tones[column]} />
                  ),
                )}
              </tr>
              {reason && (
                <tr class="reason">
                  <td colSpan={cells.length - 1}>{reason}</td>
                </tr>
              )}
            </tbody>
          );
        })}
      </table>
    </div>
  );
}
