// An item's shown columns: a text, an image, audio, or a table row of any of these.

import { element } from "./dom.js";
import { renderMedia } from "./media.js";

const SHORT_TEXT = 280;
const SHORT_CELL = 40;
const SPOKEN_TEXT = 400;

const isEmpty = (value) => value === null || value === "";
const isMedia = (value) => value !== null && typeof value === "object";

export function renderContent(content) {
  const columns = Object.entries(content);
  const isMain = ([name]) => columns.length === 1 || ["text", "image", "audio"].includes(name);
  const main = columns.filter(isMain).filter(([, value]) => !isEmpty(value));
  const fields = columns.filter((column) => !isMain(column));
  const nodes = main.map(([, value]) => (isMedia(value) ? renderMedia(value) : renderText(value)));
  if (fields.length) nodes.push(element("dl", { class: "fields" }, ...fields.map(renderField)));
  return nodes.length ? nodes : [element("p", { class: "text muted" }, "This item is empty.")];
}

/** What a screen reader says when the item appears. */
export function describeContent(content) {
  const columns = Object.entries(content).filter(([, value]) => !isEmpty(value));
  const spoken = columns
    .map(([name, value]) => {
      if (isMedia(value)) return `New ${value.type}`;
      return columns.length > 1 ? `${name}: ${value}` : value;
    })
    .join(". ");
  return spoken.length > SPOKEN_TEXT ? `${spoken.slice(0, SPOKEN_TEXT)}… The item goes on.` : spoken;
}

function renderText(text) {
  return element("p", { class: text.length > SHORT_TEXT ? "text" : "text short", dir: "auto" }, text);
}

function renderField([name, value]) {
  const cell = element("dd", { dir: "auto" });
  if (isEmpty(value)) cell.append(element("span", { class: "muted gap" }, "empty"));
  else cell.append(isMedia(value) ? renderMedia(value) : value);
  const size = isMedia(value) ? "half" : value?.length > SHORT_CELL ? "whole" : "";
  return element("div", { class: size }, element("dt", { dir: "auto" }, name), cell);
}
