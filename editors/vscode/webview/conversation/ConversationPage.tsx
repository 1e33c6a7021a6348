import { agentOf, tone } from "../../src/labels";
import type { ConversationState } from "../../src/pages/messages";
import { Keys, MessageBox, useSubmitKeys, useText } from "../box/MessageBox";
import { send } from "../host";
import { Badge } from "../run/Badge";
import "./conversation.css";
import { Entries } from "./Entries";

/** The page names the lane already. An action that is not here has its own title. */
const SHORT: Record<string, string> = {
  implement: "Use this plan…",
  allow: "Allow a host…",
  review: "Review",
  diff: "Diff",
  "diff-since-seen": "What is new",
  refresh: "Refresh",
  fork: "Fork…",
  log: "Transcript",
  cancel: "Cancel",
};

export function ConversationPage(state: ConversationState) {
  const { run, lane, conversation, error } = state;
  const actions = (lane && conversation?.actions.filter(({ id }) => id !== "steer")) ?? [];
  return (
    <div class="conversation">
      <header>
        {lane && (
          <div class="who">
            <Badge lane={lane} />
            <p class="clipped" title={`${agentOf(lane)}\n${lane.headline}`}>
              <b>{lane.name}</b> <span class="muted">{lane.headline}</span>
            </p>
          </div>
        )}
        <p class="clipped muted">{run}</p>
        <div class="buttons">
          {actions.map(({ id, title }) => (
            <button key={id} class="button" title={title} onClick={() => send({ kind: "perform", id })}>
              {SHORT[id] ?? title}
            </button>
          ))}
        </div>
      </header>
      {conversation ? (
        <Entries conversation={conversation} isAtWork={lane !== null && tone(lane) === "working"} />
      ) : (
        <div class="entries" />
      )}
      <footer>
        {(error || (conversation && !lane)) && (
          <p class="error" role="alert">
            {error || "This lane is not available. It was discarded, or the server is not running."}
          </p>
        )}
        <Reply {...state} />
      </footer>
    </div>
  );
}

function Reply({ lane, conversation, comments, box, busy }: ConversationState) {
  const [text, setText] = useText(box);
  const reply = (lane && conversation?.reply) ?? null;
  const question = reply?.id === "answer" ? reply.input : null;
  const steer = conversation?.actions.find(({ id }) => id === "steer");
  const hasWords = text.trim() !== "";
  const hasContent = question ? hasWords && question.kind !== "choice" : hasWords || comments || box.chips.length > 0;
  const isReady = reply !== null && !busy && Boolean(hasContent);
  const submit = () => {
    if (isReady) send({ kind: "reply", id: reply.id });
  };
  useSubmitKeys(submit);

  const isWaiting = lane !== null && ["waiting", "working"].includes(tone(lane));
  const sending = comments ? comments + (hasWords ? ", and this" : "") : "Send";
  const hint = question ? "Answer in your own words" : "What should it do next?";
  return (
    <>
      {reply && question && (
        <div class="asked" role="alert">
          <p class="words">{lane?.question?.text}</p>
          <div class="buttons">
            {question.options.map((option) => (
              <button class="button" disabled={busy} onClick={() => send({ kind: "reply", id: reply.id, option })}>
                {option}
              </button>
            ))}
          </div>
        </div>
      )}
      <MessageBox
        label="Reply"
        placeholder={question?.kind === "choice" ? "Choose an answer above" : hint}
        box={box}
        text={text}
        onText={setText}
        isMessage
      />
      <div class="buttons">
        <button class="button primary" disabled={!isReady} onClick={submit}>
          {question ? "Answer" : sending + (isWaiting ? " after this turn" : "")} <Keys />
        </button>
        {steer && !question && (
          <button
            class="button"
            title="Put this into the turn that is running"
            disabled={!isReady}
            onClick={() => send({ kind: "reply", id: steer.id })}
          >
            Steer now
          </button>
        )}
        {lane && conversation && !reply && <span class="muted">This lane takes no reply now.</span>}
      </div>
    </>
  );
}
