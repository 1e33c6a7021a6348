/** What was said and done, in order. It stays at its end as it grows, unless the user has scrolled up. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { counted } from "../../src/labels";
import type { Conversation, Entry } from "../../src/protocol";
import { send } from "../host";
import { Linked, Markdown } from "./Markdown";

const NEAR_END_PX = 40;

const SPEAKERS: Partial<Record<Entry["kind"], string>> = { user: "You", waiting: "Waits for its turn", plan: "Plan" };

export function Entries({
  conversation: { entries, earlier },
  isAtWork,
}: {
  conversation: Conversation;
  isAtWork: boolean;
}) {
  const scroller = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const follow = () => {
    if (isAtEnd.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  };
  useLayoutEffect(follow, [entries.length, entries.at(-1)?.text, entries.at(-1)?.output, earlier, isAtWork]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(follow);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div
      class="entries"
      role="log"
      aria-label="Conversation"
      tabIndex={0}
      ref={scroller}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
      }}
    >
      {earlier > 0 && <p class="entry notice">The transcript has {counted(earlier, "earlier step")}.</p>}
      {entries.map((entry, index) => (
        <article key={earlier + index} class={`entry ${entry.kind === "plan" ? "planned" : entry.kind}`}>
          {SPEAKERS[entry.kind] && <h3>{SPEAKERS[entry.kind]}</h3>}
          <Said {...entry} />
          {entry.actions.map(({ id, title }) => (
            <button class="link" title={title} onClick={() => send({ kind: "perform", id, turn: entry.turn })}>
              {id === "rewind" ? "Rewind to here" : title}
            </button>
          ))}
        </article>
      ))}
      {isAtWork && <p class="entry working">Working…</p>}
    </div>
  );
}

function Said({ kind, text, links, output }: Entry) {
  const linked = <Linked text={text} links={links} />;
  if (kind === "message" || kind === "plan") return <Markdown text={text} links={links} />;
  if (kind === "thought") {
    return (
      <details>
        <summary class="clipped">Thought: {text.replaceAll("**", "").split("\n")[0]}</summary>
        <Markdown text={text} links={links} />
      </details>
    );
  }
  if (!output) return <p class="words">{linked}</p>;
  return (
    // A lane that is a shell command has nothing but its output.
    <details open={text === "Output"}>
      <summary>{linked}</summary>
      <pre>{output}</pre>
    </details>
  );
}
