// A run can move a button, or draw it anew, just as it is pressed. The browser then clicks whatever
// has come under the pointer. This gives that click to the button at which the pointer was aimed.

// The arrow of a list is left out: it acts when it is pressed, and a click would shut the list again.
const CONTROLS = "button:not([aria-haspopup=listbox]), a[href], summary, [role=tab], label:has(input)";
const TREMOR_PX = 5; // a pointer that goes further has been moved on purpose
const REACTION_MS = 500; // a press so soon after a button has moved was meant for that button
const WATCH_MS = 100;
const REDRAW_MS = 5000; // a button that takes longer to come back is not clicked

// What a control is known by when it is drawn anew: its page, its key and its words.
function identity(control) {
  const classes = control.closest("[data-testid=stElementContainer]")?.classList ?? [];
  const key = [...classes].find((name) => name.startsWith("st-key-"));
  return JSON.stringify([location.pathname, key, control.tagName, control.textContent]);
}

function controlsKnownAs(name) {
  const controls = [...document.querySelectorAll(CONTROLS)];
  return controls.filter((control) => identity(control) === name && !control.closest("[data-stale=true]"));
}

class Aim {
  constructor(control, { clientX, clientY }) {
    Object.assign(this, { control, clientX, clientY, name: identity(control), box: control.getBoundingClientRect() });
    this.hasNamesakes = controlsKnownAs(this.name).some((other) => other !== control);
  }

  static at(event) {
    const control = event.target.closest?.(CONTROLS);
    return control && !control.disabled ? new Aim(control, event) : null;
  }

  isHeldBy({ clientX, clientY }) {
    return Math.hypot(clientX - this.clientX, clientY - this.clientY) <= TREMOR_PX;
  }

  isUnder({ clientX, clientY }) {
    return this.control.contains(document.elementFromPoint(clientX, clientY));
  }

  get hasMoved() {
    const { x, y, width, height } = this.control.getBoundingClientRect();
    return x !== this.box.x || y !== this.box.y || width !== this.box.width || height !== this.box.height;
  }

  // Whether the page has taken the control from under a pointer that stayed still.
  hasSlipped(event) {
    return this.isHeldBy(event) && this.hasMoved && !this.isUnder(event);
  }

  // The control, or the one that was drawn in its place. Never one that now says something else.
  find() {
    if (this.control.isConnected && identity(this.control) === this.name) return this.control;
    const successors = this.hasNamesakes ? [] : controlsKnownAs(this.name);
    return successors.length === 1 ? successors[0] : null;
  }
}

class Presses {
  constructor() {
    const listeners = {
      pointermove: (event) => this.moved(event),
      pointerdown: (event) => this.pressed(event),
      pointerup: (event) => this.released(event),
      click: (event) => this.clicked(event),
      wheel: () => { this.aim = null; },
      keydown: () => { this.aim = null; this.isRedirected = false; },
    };
    for (const [kind, listener] of Object.entries(listeners)) addEventListener(kind, listener, true);
    setInterval(() => this.noteSlip(), WATCH_MS); // no event is sure to tell of it
  }

  noteSlip() {
    if (this.aim?.hasMoved) this.aim.slippedAt ??= Date.now();
  }

  moved(event) {
    if (event.buttons || this.aim?.hasSlipped(event)) return;
    if (!this.aim?.isUnder(event) || this.aim.hasMoved) this.aim = Aim.at(event);
    else Object.assign(this.aim, { clientX: event.clientX, clientY: event.clientY });
  }

  pressed(event) {
    clearTimeout(this.timer);
    this.noteSlip();
    const wasAimedEarlier = this.aim?.hasSlipped(event) && Date.now() - this.aim.slippedAt <= REACTION_MS;
    this.press = wasAimedEarlier ? this.aim : Aim.at(event);
    this.aim = null;
    this.isRedirected = false;
  }

  released(event) {
    const { press } = this;
    this.press = null;
    const isPlain = event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (!isPlain || !press?.hasSlipped(event)) return;
    this.isRedirected = true;
    const deadline = Date.now() + REDRAW_MS;
    const deliver = () => {
      const control = press.find();
      const isRunning = !document.querySelector('[data-test-script-state="notRunning"]');
      if (control) control.click();
      else if (isRunning && Date.now() < deadline) this.timer = setTimeout(deliver, 30);
    };
    this.timer = setTimeout(deliver);
  }

  // The browser's own click, on whatever took the button's place.
  clicked(event) {
    if (!this.isRedirected || !event.isTrusted || !event.detail) return;
    this.isRedirected = false;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

export default function () {
  window.fairshiftPresses ??= new Presses();
}
