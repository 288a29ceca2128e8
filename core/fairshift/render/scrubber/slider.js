// A slider that moves at once, and reports where it came to rest.

const KEY_PAUSE_MS = 300; // a run of key presses is reported once

class Slider {
  constructor(parent, onMove, onRelease) {
    const whole = add(parent, "div");
    this.row = add(whole, "div", "fs-control");
    this.name = add(this.row, "span", "fs-name");
    this.low = add(this.row, "span", "fs-end");
    this.input = Object.assign(add(this.row, "input"), { type: "range", min: 0, step: 1 });
    this.high = add(this.row, "span", "fs-end");
    this.readout = add(this.row, "span", "fs-readout");
    this.label = add(this.readout, "output", "fs-label");
    this.under = add(whole, "div", "fs-under");
    this.gloss = add(this.under, "span", "fs-slider-gloss");
    this.offer = add(this.under, "span", "fs-offer");
    this.refusal = Object.assign(add(whole, "p", "fs-box-refusal"), { role: "alert" });
    this.box = new TypingBox((text) => this.send({ text }));
    Object.assign(this, { onMove, onRelease });
    this.input.oninput = () => this.move(this.input.valueAsNumber);
    this.input.onkeydown = () => { this.byKey = true; };
    this.input.onpointerdown = () => { this.byKey = false; };
    this.input.onchange = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.report(), this.byKey ? KEY_PAUSE_MS : 0);
    };
    this.input.onblur = () => this.report();
  }

  // Its frames are the scene's from `start` on.
  build({ name, low, high, meaning, values, gloss = "" }, frames, start) {
    [this.name.textContent, this.low.textContent, this.high.textContent] = [name, low, high];
    this.name.title = meaning;
    this.gloss.textContent = gloss;
    this.input.setAttribute("aria-label", name);
    this.box.input.setAttribute("aria-label", `${name}, typed`);
    this.input.max = frames.length - 1;
    Object.assign(this, { frames, start, values: values.length ? values : frames.map((_, at) => at) });
  }

  // Python may still be answering an earlier move, and must not pull the slider back to it.
  follow({ value, serial, takesText, takesSteps, button, refusal }) {
    this.isAhead = this.unreported || Boolean(this.serial && this.serial !== serial);
    this.takesSteps = takesSteps;
    this.hasBox = Boolean(takesText && this.frames[0].box);
    if (!this.hasBox) this.box.input.remove();
    else if (!this.box.input.parentNode) this.readout.prepend(this.box.input);
    this.showButton(button);
    this.under.hidden = !(button || this.gloss.textContent);
    setMarkup(this.refusal, this.isAhead ? "" : refusal);
    const distances = this.values.map((each) => Math.abs(each - (this.isAhead ? this.value : value)));
    this.stand(distances.indexOf(Math.min(...distances)));
    if (this.hasBox) this.box.follow(this.frames[this.step].box.text, this.isAhead);
  }

  // The button under the low end. It is kept from run to run, and so keeps the focus.
  showButton(button) {
    if (!button) return this.offer.replaceChildren();
    if (!this.offer.firstChild) {
      add(this.offer, "button", "fs-button").onclick = () => this.send({ pressed: true });
      add(this.offer, "span");
    }
    const [element, reason] = this.offer.children;
    element.disabled = button.disabled;
    setText(element, button.label);
    setText(reason, button.reason);
  }

  stand(step) {
    const { label, box } = this.frames[step];
    this.step = this.input.value = step;
    this.value = this.values[step];
    this.input.setAttribute("aria-valuetext", label);
    setText(this.label, this.hasBox ? box.reading : label);
  }

  move(step) {
    this.unreported = true;
    this.stand(step);
    if (this.hasBox) this.box.show(this.frames[step].box.text);
    this.onMove();
  }

  report() {
    if (this.unreported) this.send({ value: this.value });
  }

  send(report) {
    this.unreported = false;
    this.serial = Date.now();
    this.onRelease({ ...report, serial: this.serial });
  }
}
