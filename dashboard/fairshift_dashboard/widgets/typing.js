// Streamlit sends a box's words only when the box is left. This sends them at each pause, and keeps
// them in the tab until the server has them, so that a reload or Back loses none.

const KEY = "fairshift words";
const PAUSE = 400;
const ONE_PRESS = 700;
const MOST_SENDINGS = 5;

class Typing {
  boxes = {};
  pinned = -Infinity;
  sendings = 0;

  constructor() {
    try { this.draft = JSON.parse(sessionStorage.getItem(KEY)); } catch { /* storage is off */ }
    document.addEventListener("input", (event) => this.typed(event.target), true);
    for (const kind of ["click", "keydown"]) document.addEventListener(kind, (event) => this.pressed(event), true);
  }

  update({ data, setTriggerValue }) {
    Object.assign(this, { data, send: setTriggerValue });
    const isTheirs = JSON.stringify(this.draft?.pins) === JSON.stringify(data.pins);
    const unheard = Object.entries(isTheirs ? this.draft.words : {}).filter(([name, text]) => data.words[name] !== text);
    this.hold(Object.fromEntries(unheard));
  }

  hold(words) {
    this.draft = { pins: this.data.pins, words };
    try { sessionStorage.setItem(KEY, JSON.stringify(this.draft)); } catch { /* storage is off */ }
    clearTimeout(this.timer);
    if (Object.keys(words).length) this.timer = setTimeout(() => this.flush(), PAUSE);
  }

  typed(box) {
    if (box.closest(".st-key-pin-name")) this.pinned = -Infinity;
    const name = Object.keys(this.data.words).find((each) => box.closest(`.st-key-words-${each}`));
    if (!name) return;
    this.sendings = 0;
    this.boxes[name] = { box, path: location.pathname };
    this.hold({ ...this.draft.words, [name]: box.value });
  }

  flush() {
    // A message sent during a change of page would ask for the old page again.
    if (!document.querySelector('[data-test-script-state="notRunning"]')) return this.hold(this.draft.words);
    const orphans = {};
    for (const [name, text] of Object.entries(this.draft.words)) {
      const { box, path } = this.boxes[name] ?? {};
      if (!box?.isConnected) orphans[name] = text;
      else if (path === location.pathname) {
        box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true }));
      }
    }
    if (!Object.keys(orphans).length || this.sendings++ >= MOST_SENDINGS) return;
    this.send("words", { pins: this.draft.pins, words: orphans });
    this.hold(this.draft.words); // a click can cut their run short, and they must then go again
  }

  pressed(event) {
    const isIn = (selector) => event.target.closest?.(selector);
    // Leaving the box has sent its words, which are not for the next choice.
    if (isIn(".st-key-choice")) this.hold({});
    // The first press empties the pin's name, and a second could overtake it on the way.
    if (event.type === "click" ? isIn(".st-key-pin-it") : event.key === "Enter" && isIn(".st-key-pin-name")) {
      if (event.timeStamp - this.pinned < ONE_PRESS) event.stopPropagation();
      this.pinned = event.timeStamp;
    }
  }
}

export default function (component) {
  (window.fairshiftTyping ??= new Typing()).update(component);
}
