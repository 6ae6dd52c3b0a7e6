// Who is working, on what instructions, for what pay, and how far they are.

import { byId, setText } from "./dom.js";
import { recall, remember } from "./preferences.js";

let currency = null;

export function showProfile(me) {
  currency = me.currency;
  setText("campaign", me.campaign);
  setText("annotator", me.annotator);
  setText("pay", currency ? ` · ${describePay(me)}` : "");
  byId("earnings").hidden = !currency;
  showInstructions(me.instructions, `read:${me.campaign}`);
  showProgress(me.progress);
}

export function showProgress({ answers, earned }) {
  setText("answers", answers.toLocaleString());
  setText("answers-unit", answers === 1 ? "answer" : "answers");
  if (currency) setText("earned", money(earned));
  byId("progress").hidden = false;
}

/** Open until the annotator closes them, and again if their wording changes. */
function showInstructions(text, preference) {
  const details = byId("instructions");
  setText("instructions-text", text);
  details.hidden = !text;
  details.open = recall(preference) !== text;
  details.ontoggle = () => remember(preference, details.open ? "" : text);
}

function describePay({ price, wage, paid_seconds: seconds }) {
  if (wage === null) return `${money(price)} per answer`;
  const limit = seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
  return `${money(wage)} per hour, for up to ${limit} per item`;
}

function money(amount) {
  const number = Number(amount);
  // Small sums need their last digits; larger ones are easier to read without.
  const digits = { maximumFractionDigits: number < 0.01 ? 6 : 4 };
  return /^[A-Z]{3}$/.test(currency)
    ? number.toLocaleString(undefined, { style: "currency", currency, ...digits })
    : `${number.toLocaleString(undefined, digits)} ${currency}`;
}
