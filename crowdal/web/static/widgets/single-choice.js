// One class out of several: a key for each, or a search box when there are more than keys.

import { element } from "../dom.js";
import { createSearch } from "./class-search.js";

const KEYS = [..."1234567890"];
const BRIEF_NAME = 3;
const SHORT_NAME = 16;

export function createWidget(answer) {
  const root = element("div", { class: "single-choice" });
  let classes = null;
  let picker = null;

  function choose(event, button, name) {
    if (answer(event, name, name)) button.classList.add("chosen");
  }

  return {
    element: root,
    show(task) {
      if (JSON.stringify(task.classes) !== classes) {
        classes = JSON.stringify(task.classes);
        picker = (task.classes.length > KEYS.length ? createSearch : createKeypad)(task.classes, choose);
        root.replaceChildren(...picker.elements);
      }
      picker.reset?.();
    },
    press: (event) => picker.press(event),
    settle: () => root.querySelector(".chosen")?.classList.remove("chosen"),
  };
}

function createKeypad(classes, choose) {
  const areDigits = classes.every((name) => KEYS.includes(name));
  const keys = keysFor(classes);
  const buttons = classes.map((name, at) => {
    const button = element("button", { class: "choice", "aria-keyshortcuts": keys[at] });
    if (!areDigits) button.append(element("kbd", { "aria-hidden": "true" }, keys[at]));
    button.append(element("span", { dir: "auto" }, name));
    button.onclick = (event) => choose(event, button, name);
    return button;
  });
  const longest = Math.max(...classes.map((name) => name.length));
  const size = longest <= BRIEF_NAME ? "brief" : longest <= SHORT_NAME ? "short" : "long";
  const group = { class: `choices ${size}`, role: "group", "aria-labelledby": "question" };
  return {
    elements: [element("div", group, ...buttons)],
    press(event) {
      // By position too, since a French keyboard types digits only with Shift.
      const key = KEYS.includes(event.key) || event.shiftKey ? event.key : event.code.replace("Digit", "");
      const at = keys.indexOf(key);
      if (at >= 0) choose(event, buttons[at], classes[at]);
      return at >= 0;
    },
  };
}

/** Keys in order, except that a class named by a digit keeps that digit: 1 never answers "0". */
function keysFor(classes) {
  const free = KEYS.filter((key) => !classes.includes(key));
  return classes.map((name) => (KEYS.includes(name) ? name : free.shift()));
}
