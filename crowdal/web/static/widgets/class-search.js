// A search box over a long list of classes: type a few letters, then Enter.

import { element } from "../dom.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };

export function createSearch(classes, choose) {
  const options = classes.map((name, at) => {
    const attributes = { id: `class-${at}`, class: "choice", role: "option", dir: "auto" };
    const node = element("div", attributes, name);
    node.onclick = (event) => choose(event, node, name);
    return { name, node, words: simplify(name) };
  });
  const list = element("div", { id: "classes", class: "matches", role: "listbox", "aria-label": "Classes" });
  const status = element("p", { class: "match-count muted", role: "status" });
  const input = element("input", {
    type: "text",
    role: "combobox",
    placeholder: `Search ${classes.length.toLocaleString()} classes`,
    "aria-label": "Search the classes",
    "aria-controls": "classes",
    "aria-expanded": "true",
    "aria-autocomplete": "list",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    enterkeyhint: "send",
  });
  let matches = [];
  let active = null;

  function activate(option) {
    active?.node.removeAttribute("aria-selected");
    active = option;
    input.setAttribute("aria-activedescendant", active?.node.id ?? "");
    active?.node.setAttribute("aria-selected", "true");
    active?.node.scrollIntoView({ block: "nearest" });
  }

  function filter() {
    const query = input.value.trim();
    matches = query ? rank(options, query) : options;
    list.replaceChildren(...matches.map(({ node }) => node));
    list.scrollTop = 0;
    status.textContent = query && !matches.length ? "No class matches that." : "";
    // With nothing typed nothing is picked, so a stray Enter answers nothing.
    activate(query ? matches[0] : null);
  }

  input.oninput = filter;
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key in STEPS) {
      event.preventDefault();
      const at = matches.indexOf(active) + STEPS[event.key];
      activate(matches[Math.max(0, Math.min(at, matches.length - 1))]);
    } else if (event.key === "Enter" && active && !event.repeat) {
      choose(event, active.node, active.name);
    } else if (event.key === "Escape") {
      input.blur();
    }
  };

  const hint = element("kbd", { "aria-hidden": "true" });
  return {
    elements: [element("div", { class: "search" }, input, hint), status, list],
    reset() {
      input.value = "";
      filter();
      // On a phone the keyboard would cover the item before it has been read.
      if (matchMedia("(pointer: fine)").matches) input.focus({ preventScroll: true });
    },
    press(event) {
      if (event.key === "/") input.focus();
      return event.key === "/";
    },
  };
}

/** Without case, accents or the punctuation that joins words, so `card arr` finds `Card_arrival`. */
function simplify(text) {
  return text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/[\s_:/-]+/g, " ").trim();
}

/** The options that have every typed word: the exact name first, then by where the words start. */
function rank(options, query) {
  const typed = simplify(query);
  const parts = typed.split(" ");
  const distance = ({ name, words }) =>
    [
      name === query,
      words === typed,
      words.startsWith(typed),
      parts.every((part) => ` ${words}`.includes(` ${part}`)),
      true,
    ].indexOf(true);
  return options
    .filter(({ words }) => parts.every((part) => words.includes(part)))
    .sort((one, other) => distance(one) - distance(other));
}
