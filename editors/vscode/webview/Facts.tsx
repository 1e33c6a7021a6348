import type { Row } from "../src/protocol";

export function Facts({ rows }: { rows: Row[] }) {
  return (
    <dl class="facts">
      {rows.map(({ label, value }) => (
        <>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </>
      ))}
    </dl>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  return notes.length === 0 ? null : (
    <ul class="notes">
      {notes.map((note) => (
        <li>{note}</li>
      ))}
    </ul>
  );
}
