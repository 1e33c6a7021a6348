import { useEffect, useState } from "preact/hooks";
import type { PictureMessage } from "../../src/pages/messages";
import type { Action, Lane, Picture, Previews as Shown, Region } from "../../src/protocol";
import { send, useRemembered } from "../host";
import { Badge } from "./Badge";
import "./previews.css";

/** Around a changed region, so that its mark covers none of it. */
const MARGIN = 6;

/** The extension reads the file. It is not in the page's state, all of which is sent again at each change. */
function usePicture(file: string): string | undefined {
  const [loaded, setLoaded] = useState<PictureMessage>();
  useEffect(() => {
    const listen = ({ data }: MessageEvent<Partial<PictureMessage>>) => {
      if (data.picture === file) setLoaded(data as PictureMessage);
    };
    window.addEventListener("message", listen);
    send({ kind: "picture", file });
    return () => window.removeEventListener("message", listen);
  }, [file]);
  return loaded?.picture === file ? loaded.source : undefined;
}

function Mark({ region: { x, y, width, height }, within }: { region: Region; within: Picture }) {
  const [left, top] = [Math.max(x - MARGIN, 2), Math.max(y - MARGIN, 2)];
  const right = Math.min(x + width + MARGIN, within.width - 2);
  const bottom = Math.min(y + height + MARGIN, within.height - 2);
  return <rect x={left} y={top} width={right - left} height={bottom - top} rx={4} />;
}

function scrollTogether({ currentTarget }: Event) {
  const own = currentTarget as HTMLElement;
  if (!own.matches(":hover, :focus")) return;
  for (const frame of own.closest(".pictures")?.querySelectorAll(".frame") ?? []) {
    if (frame !== own) frame.scrollTop = own.scrollTop;
  }
}

function Frame({ picture, file, marks }: { picture: Picture; file: string; marks: boolean }) {
  const { title, width, height, regions } = picture;
  const source = usePicture(file);
  return (
    <div class="frame" tabIndex={0} onScroll={scrollTogether}>
      {source && (
        <div>
          <img src={source} alt={`The page, from: ${title}`} width={width} height={height} />
          <svg viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
            {marks && regions.map((region) => <Mark region={region} within={picture} />)}
          </svg>
        </div>
      )}
    </div>
  );
}

function Button({ action: { id, title } }: { action: Action }) {
  return (
    <button class="button" onClick={() => send({ kind: "perform", lane: null, id })}>
      {title}
    </button>
  );
}

function Card({ picture, lane, marks }: { picture: Picture; lane: Lane | undefined; marks: boolean }) {
  const { title, summary, file, errors, notes, output, live, state } = picture;
  return (
    <article aria-label={title}>
      <header>
        {lane && <Badge lane={lane} />}
        <div>
          <h3 title={title}>{title}</h3>
          <p>
            {summary.map(({ text, tone }, index) => (
              <span class={tone === "bad" ? "down" : tone}>{text + (index + 1 < summary.length ? ", " : "")}</span>
            ))}
          </p>
        </div>
        {live && <Button action={live} />}
      </header>
      {file ? <Frame picture={picture} file={file} marks={marks} /> : state !== "failed" && <div class="frame" />}
      {errors.length > 0 && (
        <ul aria-label="Errors">
          {errors.map(({ label, text, place, on_base }) => (
            <li class={on_base || !lane ? "muted" : "new"}>
              <b>{label}</b> <code>{text}</code>{" "}
              <span class="muted">{[place, on_base && "the base has it too"].filter(Boolean).join(" · ")}</span>
            </li>
          ))}
        </ul>
      )}
      {notes.map((note) => (
        <p class="muted">{note}</p>
      ))}
      {output && (
        <details open={!file}>
          <summary class="muted">What its command printed</summary>
          <pre>{output}</pre>
        </details>
      )}
    </article>
  );
}

function Switch({ label, state: [isOn, set] }: { label: string; state: [boolean, (value: boolean) => void] }) {
  return (
    <label>
      <input type="checkbox" checked={isOn} onChange={() => set(!isOn)} /> {label}
    </label>
  );
}

export function Previews({ previews: { command, pages, actions }, lanes }: { previews: Shown; lanes: Lane[] }) {
  const marks = useRemembered("marks", true);
  const large = useRemembered("large", false);
  return (
    <section class={`previews ${large[0] ? "large" : ""}`} aria-label="Previews">
      <header>
        <h2>The app, side by side</h2>
        <code class="muted" title={command}>
          {command}
        </code>
        <Switch label="Mark changes" state={marks} />
        <Switch label="Full size" state={large} />
        {actions.map((action) => (
          <Button key={action.id} action={action} />
        ))}
      </header>
      {pages.map(({ path, pictures }) => (
        <div key={path} role="group" aria-label={`Page ${path}`}>
          {(pages.length > 1 || path !== "/") && <p class="path">{path}</p>}
          <div class="pictures">
            {pictures.map((picture) => (
              <Card
                key={picture.lane}
                picture={picture}
                lane={lanes.find(({ id }) => id === picture.lane)}
                marks={marks[0]}
              />
            ))}
          </div>
        </div>
      ))}
    </section>
  );
}
