// Images that fit and zoom, and audio that plays on from item to item.

import { element } from "./dom.js";

// Up to this size an image is enlarged as sharp squares, which is easier to read than a blur.
const TINY_PIXELS = 96;

let isListening = false;

export function renderMedia({ type, url }) {
  // Only the path: the page may have been reached by another name than the server knows.
  const path = new URL(url, location.href).pathname;
  const frame = element("div", { class: `media ${type}` });
  const load = () => {
    const player = type === "audio" ? createAudio(frame) : createImage(frame);
    player.onerror = () => frame.replaceChildren(createFailure(type, load));
    player.src = path;
  };
  load();
  return frame;
}

export function toggleZoom() {
  document.querySelector(".zoom")?.click();
}

export function togglePlay() {
  const audio = document.querySelector("audio");
  if (audio?.paused) audio.play().catch(() => {}); // a failure shows through the error event
  else audio?.pause();
}

function createImage(frame) {
  const image = element("img", { alt: "The image to label", draggable: "false" });
  const zoom = element("button", { class: "zoom", "aria-pressed": "false", title: "Zoom (Z)" }, image);
  image.onload = () => {
    image.classList.toggle("tiny", Math.max(image.naturalWidth, image.naturalHeight) <= TINY_PIXELS);
    image.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
    image.style.setProperty("--pixels", `${image.naturalWidth}px`);
  };
  zoom.onclick = (event) => {
    const box = image.getBoundingClientRect();
    const byPointer = event.detail > 0;
    const across = byPointer ? (event.clientX - box.left) / box.width : 0.5;
    const down = byPointer ? (event.clientY - box.top) / box.height : 0.5;
    zoom.setAttribute("aria-pressed", zoom.getAttribute("aria-pressed") === "false");
    frame.scrollTo(
      across * frame.scrollWidth - frame.clientWidth / 2,
      down * frame.scrollHeight - frame.clientHeight / 2,
    );
  };
  frame.replaceChildren(zoom);
  return image;
}

function createAudio(frame) {
  const audio = element("audio", { controls: "", preload: "auto", "aria-label": "The audio to label" });
  // Never before the annotator has pressed play, nor after they have stopped a clip themselves.
  audio.autoplay = isListening;
  audio.onplay = () => (isListening = true);
  audio.onpause = () => {
    if (audio.isConnected && !audio.ended) isListening = false;
  };
  const hint = element("p", { class: "key-hint muted" }, element("kbd", {}, "P"), " plays and pauses");
  frame.replaceChildren(audio, hint);
  return audio;
}

function createFailure(type, load) {
  const retry = element("button", {}, "Try again");
  retry.onclick = load;
  const message = `The ${type} did not load. If that goes on, flag the item and skip it.`;
  return element("div", { class: "failure" }, element("p", { role: "alert" }, message), retry);
}
