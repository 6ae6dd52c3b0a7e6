// Starts the page, and turns keys and taps into the session's actions.

import { createApi } from "./api.js";
import { byId } from "./dom.js";
import { togglePlay, toggleZoom } from "./media.js";
import { recall, remember } from "./preferences.js";
import { Session } from "./session.js";
import { View } from "./view.js";

// Sooner than this, the same key or another tap is a bounce: nobody has read the new item yet.
const BOUNCE_MS = 300;

// After the #, the token stays out of server logs and Referer headers.
const token = location.hash.slice(1);
const view = new View((event, label, wording) => once(event, () => session.answer(label, wording)));
const session = new Session(
  createApi(token, (isUp) => view.showConnection(isUp)),
  view,
);
let lastPress = { gesture: null, time: 0 };

/** Runs an action unless its key or tap is an accident; says whether it ran. */
function once(event, action) {
  const gesture = event.key ?? "tap";
  const isDoubleClick = event.detail === 2;
  if (isDoubleClick) return false;
  if (gesture === lastPress.gesture && event.timeStamp - lastPress.time < BOUNCE_MS) return false;
  lastPress = { gesture, time: event.timeStamp };
  if (session.busy) return false;
  action();
  return true;
}

const isDialogOpen = () => document.querySelector("dialog[open]") !== null;
const skip = (event) => once(event, () => session.skip());
const undo = (event) => once(event, () => session.undo());
const openHelp = () => byId("help-dialog").showModal();

function openFlag() {
  if (session.hasTask && !session.busy) byId("flag-dialog").showModal();
}

const SHORTCUTS = {
  s: skip,
  u: undo,
  f: openFlag,
  i: () => byId("instructions").toggleAttribute("open"),
  z: toggleZoom,
  p: togglePlay,
  "?": openHelp,
};

function onKey(event) {
  // A held Enter would otherwise click the focused button over and over.
  if (event.repeat && event.key === "Enter" && event.target.matches("button")) event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!byId("use-keys").checked || isDialogOpen() || event.target.matches("input, textarea")) return;
  const shortcut = SHORTCUTS[event.key.toLowerCase()];
  if (session.hasTask && view.widget.press(event)) {
    event.preventDefault();
  } else if (shortcut) {
    event.preventDefault();
    shortcut(event);
  }
}

function wireFlagDialog() {
  byId("flag").onclick = openFlag;
  byId("flag-cancel").onclick = () => byId("flag-dialog").close();
  byId("flag-form").onsubmit = (event) => {
    event.preventDefault();
    byId("flag-dialog").close();
    session.flag(byId("comment").value.trim());
  };
  byId("comment").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("flag-form").requestSubmit();
  };
}

function wireShortcuts() {
  const useKeys = byId("use-keys");
  const showHints = () => document.body.classList.toggle("no-keys", !useKeys.checked);
  useKeys.checked = recall("keys") !== "off";
  useKeys.onchange = () => {
    remember("keys", useKeys.checked ? "on" : "off");
    showHints();
  };
  showHints();
  byId("help").onclick = openHelp;
  addEventListener("keydown", onKey);
}

function start() {
  byId("skip").onclick = skip;
  byId("undo").onclick = byId("screen-undo").onclick = undo;
  // A clicked button takes no focus, so that a later Space or Enter cannot press it again.
  byId("dock").onmousedown = (event) => {
    if (event.target.closest("button")) event.preventDefault();
  };
  byId("check").onclick = () => session.sync();
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden && !isDialogOpen()) session.sync();
  });
  addEventListener("beforeunload", (event) => {
    if (view.isSending && byId("connection").textContent) event.preventDefault();
  });
  session.sync();
}

wireShortcuts();
wireFlagDialog();
addEventListener("hashchange", () => location.reload());
// Anything else could not be sent as a header, and would look like a lost connection.
if (/^[!-~]+$/.test(token)) start();
else view.showScreen("bad-link");
