/** The pages. All text goes through JSX, which never reads it as markup. */

import { render } from "preact";
import type { PageState, PictureMessage } from "../src/pages/messages";
import "./base.css";
import { ConversationPage } from "./conversation/ConversationPage";
import { remember, send } from "./host";
import { RunPage } from "./run/RunPage";
import { StartPage } from "./start/StartPage";
import { TextPage } from "./start/TextPage";

function pageOf(state: PageState) {
  switch (state.page) {
    case "run":
      return <RunPage key={state.origin.run} {...state} />;
    case "start":
      return <StartPage {...state} />;
    case "text":
      return <TextPage {...state} />;
    case "conversation":
      return <ConversationPage {...state} />;
  }
}

addEventListener("message", ({ data }: MessageEvent<PageState | PictureMessage>) => {
  if ("picture" in data) return;
  remember("origin", data.origin);
  render(pageOf(data), document.body);
});
send({ kind: "ready" });
