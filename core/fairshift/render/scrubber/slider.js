// A slider that moves at once, and reports where it came to rest.

const KEY_PAUSE_MS = 300; // a run of key presses is reported once

class Slider {
  constructor(parent, onMove, onRelease) {
    this.row = add(parent, "div", "fs-control");
    this.name = add(this.row, "span", "fs-name");
    this.low = add(this.row, "span", "fs-end");
    this.input = Object.assign(add(this.row, "input"), { type: "range", min: 0, step: 1 });
    this.high = add(this.row, "span", "fs-end");
    this.label = add(this.row, "output", "fs-label");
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
  build({ name, low, high, meaning, values }, frames, start) {
    [this.name.textContent, this.low.textContent, this.high.textContent] = [name, low, high];
    this.name.title = meaning;
    this.input.setAttribute("aria-label", name);
    this.input.max = frames.length - 1;
    Object.assign(this, { frames, start, values: values.length ? values : frames.map((_, at) => at) });
  }

  // Python may still be answering an earlier move, and must not pull the slider back to it.
  follow({ value, serial }) {
    this.isAhead = this.unreported || Boolean(this.serial && this.serial !== serial);
    const distances = this.values.map((each) => Math.abs(each - (this.isAhead ? this.value : value)));
    this.stand(distances.indexOf(Math.min(...distances)));
  }

  stand(step) {
    this.step = this.input.value = step;
    this.value = this.values[step];
    this.input.setAttribute("aria-valuetext", this.frames[step].label);
    setText(this.label, this.frames[step].label);
  }

  move(step) {
    this.unreported = true;
    this.stand(step);
    this.onMove();
  }

  report() {
    if (!this.unreported) return;
    this.unreported = false;
    this.serial = Date.now();
    this.onRelease({ value: this.value, serial: this.serial });
  }
}
