// Draws what the host says, and asks it for changes. The host decides what reaches the desktop.
// noVNC only reports a desktop's clipboard, name and bell as events, and nothing here listens to those.

import RFB from "../novnc/core/rfb.js";

const STATES = {
  agent: ["Live", "View only: your keys and clicks do not reach the lane.", ["pause", "take-over"]],
  paused: ["Paused", "The agent is paused, and so is its time limit. View only.", ["resume", "take-over"]],
  user: ["You have control", "The lane can read all that you type here. Enter no password of yours.", ["hand-back"]],
};

const element = (id) => document.getElementById(id);
const buttons = [...document.querySelectorAll("nav button")];
const socketTo = (path) => new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"));

let status;
let screen;
let hasEnded = false;

function cover(title, text, canRetry) {
  element("cover").hidden = false;
  element("cover-title").textContent = title;
  element("cover-text").textContent = text;
  element("again").hidden = !canRetry;
}

function draw(state, label, hint, offered) {
  document.body.dataset.state = state;
  element("state").textContent = label;
  element("hint").textContent = hint;
  for (const button of buttons) button.hidden = !offered.includes(button.id);
}

function show(next) {
  const hasTakenOver = next.control === "user" && status?.control !== "user";
  status = next;
  const [label, hint, offered] = STATES[status.control];
  const isBlocked = status.alert !== "" && status.control === "agent";
  draw(isBlocked ? "blocked" : status.control, isBlocked ? "Waiting" : label, hint, status.hasButtons ? offered : []);
  document.title = `${status.alert ? "Waiting for you · " : ""}${status.title} · fanlane`;
  element("title").textContent = status.title;
  element("detail").textContent = status.detail;
  element("back").href = status.back;
  element("back").hidden = !status.back;
  element("question").textContent = status.alert;
  element("alert").hidden = !status.alert;
  if (screen) screen.viewOnly = status.control !== "user";
  if (hasTakenOver) screen?.focus();
}

function end(wasClean) {
  if (hasEnded) return;
  hasEnded = true;
  draw("ended", wasClean ? "Ended" : "Disconnected", "", []);
  element("alert").hidden = true;
  element("detail").textContent = "";
  document.title = `${status?.title ?? "Ended"} · fanlane`;
  if (!wasClean) cover("The connection was lost", "If this is still running, open it again from fanlane.", true);
  else if (status?.hasButtons) cover("The turn has ended", "Its browser is gone. A follow-up gets a new one.", false);
  else cover("This has ended", "Open it again from fanlane.", false);
}

function view(socket) {
  screen = new RFB(element("screen"), socket);
  screen.background = "transparent";
  screen.scaleViewport = true;
  screen.qualityLevel = 8;
  screen.viewOnly = status?.control !== "user";
  screen.addEventListener("connect", () => (element("cover").hidden = true));
  screen.addEventListener("disconnect", () => {
    screen = undefined;
    if (!hasEnded) cover("The desktop has gone", "", true);
  });
}

const controls = socketTo("controls");
controls.onmessage = ({ data }) => (data === "null" ? end(true) : show(JSON.parse(data)));
controls.onclose = () => end(false);
for (const button of buttons) button.onclick = () => controls.send(button.value);
element("again").onclick = () => location.reload();

// The first message says whether there is a desktop. All later ones are the desktop's.
const pictures = socketTo("screen");
pictures.onmessage = ({ data }) => {
  const { error } = JSON.parse(data);
  if (error === undefined) view(pictures);
  else cover("There is no picture", error, true);
};
