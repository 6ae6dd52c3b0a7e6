// Draws what the session reports. Users' text is only ever set as text.

import { describeContent, renderContent } from "./content.js";
import { byId, setText } from "./dom.js";
import { showProfile, showProgress } from "./profile.js";

const SCREENS = {
  wait: ["Waiting for the next item", "Keep this page open. It will go on by itself."],
  paused: ["Paused", "Your answers so far are saved. This page will go on when work resumes."],
  done: ["All done. Thank you!", "Your answers are saved. You can close this page."],
  "bad-link": [
    "This link does not work",
    "Check that you copied the whole link, including the part after #, or ask the operator for a new one.",
  ],
  error: ["Something went wrong", "The answers that you have already given are saved."],
};

export class View {
  showProfile = showProfile;
  showProgress = showProgress;
  isSending = false;
  widget = null;
  #widgetKind = null;
  #onAnswer;

  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
    // On a phone, an image is sized to the room that the answers leave.
    const measure = () => byId("item").style.setProperty("--dock", `${byId("dock").offsetHeight}px`);
    new ResizeObserver(measure).observe(byId("dock"));
  }

  async showTask(task, receipt) {
    await this.#loadWidget(task.kind);
    setText("question", task.question);
    setText("receipt", receipt);
    byId("item").replaceChildren(...renderContent(task.content));
    byId("comment").value = "";
    byId("screen").hidden = true;
    byId("task").hidden = false;
    // Not left on the button just pressed, where Space or Enter would answer again.
    byId("item").focus({ preventScroll: true });
    this.widget.show(task);
    scrollToItem(receipt !== "");
    byId("announcer").textContent = `${receipt}\n${describeContent(task.content)}`;
    this.#setTitle("");
  }

  showScreen(state, reason = "") {
    const [title, advice] = SCREENS[state];
    const screen = byId("screen");
    const isNew = screen.hidden || screen.dataset.state !== state;
    screen.dataset.state = state;
    screen.hidden = false;
    byId("task").hidden = true;
    byId("item").replaceChildren();
    byId("check").hidden = state === "wait" || state === "bad-link";
    setText("screen-title", title);
    setText("screen-reason", reason);
    setText("screen-advice", advice);
    setText("announcer", `${reason} ${advice}`);
    this.#setTitle(title);
    if (isNew) byId("screen-title").focus();
  }

  showFlagged() {
    byId("comment").value = "";
    for (const id of ["receipt", "announcer"]) setText(id, "Flag sent. Now answer or skip.");
  }

  showNotice(text) {
    setText("notice", text);
  }

  showConnection(isUp) {
    const kept = this.isSending ? " Keep this page open and your work will be sent." : "";
    setText("connection", isUp ? "" : `Connection lost. Trying again…${kept}`);
  }

  setSending(isSending) {
    this.isSending = isSending;
    byId("task").setAttribute("aria-busy", isSending);
    if (!isSending) this.widget?.settle();
  }

  setUndoable(isUndoable) {
    byId("undo").disabled = !isUndoable;
    byId("screen-undo").hidden = !isUndoable;
  }

  #setTitle(state) {
    document.title = [state, byId("campaign").textContent].filter(Boolean).join(" · ");
  }

  /**
   * A task's kind names its module in widgets/, whose `createWidget(answer)` returns:
   * `element`; `show(task)`; `press(event)`, true if the key was the widget's; and `settle()`,
   * called when a request ends. `answer(event, label, wording)` is true if it was accepted.
   */
  async #loadWidget(kind) {
    if (kind === this.#widgetKind) return;
    const { createWidget } = await import(`./widgets/${encodeURIComponent(kind)}.js`);
    this.widget = createWidget(this.#onAnswer);
    this.#widgetKind = kind;
    byId("widget").replaceChildren(this.widget.element);
  }
}

/** Back up after a long item; and, once work has begun, down past instructions that crowd it out. */
function scrollToItem(hasBegun) {
  const [question, item, dock] = ["question", "item", "dock"].map((id) => byId(id).getBoundingClientRect());
  const isCovered = dock.left < item.right && dock.top < item.bottom;
  const isCrowdedOut = hasBegun && isCovered && byId("instructions").open;
  if (question.top < 0 || isCrowdedOut) byId("question").scrollIntoView();
}
