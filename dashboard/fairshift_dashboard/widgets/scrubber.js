// Swaps frames that Python worked out beforehand. It computes nothing, and sets only textContent.

const KEY_PAUSE_MS = 300; // a run of key presses is reported to Python once
const NO_TRANSITION = { transition: { duration: 0 }, frame: { duration: 0, redraw: false }, mode: "immediate" };

function loadPlotly(url) {
  window.fairshiftPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => { delete window.fairshiftPlotly; reject(new Error(`Cannot load ${url}`)); };
    document.head.append(script);
  });
  return window.fairshiftPlotly;
}

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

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

// One place for a chart, or for several that take turns.
class Panel {
  constructor(parent, pick) {
    this.figure = add(parent, "figure");
    this.caption = add(this.figure, "figcaption");
    const stack = add(this.figure, "div", "fs-stack");
    this.plot = add(stack, "div", "fs-plot");
    this.layer = addSvg(stack, "svg", { class: "fs-overlay" });
    Object.assign(this, { pick, turn: 0, frame: 0 });
  }

  get chart() { return this.charts[Math.min(this.turn, this.charts.length - 1)]; }

  build(charts) {
    this.charts = charts;
    this.plot.style.height = `${this.chart.layout.height}px`;
    this.caption.replaceChildren(charts.length > 1 ? "" : this.chart.title);
    this.tabs = charts.length < 2 ? [] : charts.map((chart, turn) => Object.assign(add(this.caption, "button", "fs-tab", chart.tab), {
      title: chart.title,
      onclick: () => { this.turn = turn; this.show(this.frame, this.isSecond); },
    }));
  }

  traces() {
    const { data, moves } = this.chart;
    const now = moves[this.frame] ?? [];
    const still = data.slice(0, data.length - now.length);
    return [still, now.map((move, at) => ({ ...data[still.length + at], ...move }))];
  }

  async show(frame, isSecond) {
    Object.assign(this, { frame, isSecond });
    this.tabs.forEach((tab, turn) => tab.setAttribute("aria-pressed", turn === this.turn));
    if (!this.plotly) return;
    const { chart } = this;
    const range = isSecond && chart.secondRange;
    const width = this.plot.clientWidth || 400;
    if (chart !== this.shown?.chart || range !== this.shown.range || width !== this.shown.width) {
      this.shown = { chart, range, width };
      this.drawing = this.draw(this.shown, this.drawing);
    }
    await this.drawing;
    if (frame !== this.frame || chart !== this.chart || !this.plot.layout) return;
    const [still, moving] = this.traces();
    if (chart.overlaid) return paint(this.layer, moving, this.scales);
    const traces = moving.map((_, at) => still.length + at);
    // A newer frame interrupts an older one, which plotly reports as a rejection.
    if (moving.length) this.plotly.animate(this.plot, { data: structuredClone(moving), traces }, NO_TRANSITION).catch(() => {});
  }

  async draw(wanted, earlier) {
    await earlier;
    if (wanted !== this.shown || wanted.chart !== this.chart || !this.plot.isConnected) return;
    const { chart, range, width } = wanted;
    const [still, moving] = this.traces();
    const layout = { ...chart.layout, width, xaxis: { ...chart.layout.xaxis, ...(range && { range }) } };
    // An empty trace keeps plotly's axes in place where everything else is overlaid.
    const figure = JSON.stringify([chart.overlaid ? [...still, { x: [], y: [] }] : [...still, ...moving], layout]);
    if (figure === this.figureDrawn) return;
    this.figureDrawn = figure;
    this.layer.replaceChildren();
    await this.plotly.react(this.plot, ...JSON.parse(figure), { displayModeBar: false });
    if (!this.plot.layout) return;
    this.plot.removeAllListeners("plotly_click");
    this.plot.on("plotly_click", ({ points }) => this.pick(points[0].customdata));
    if (chart.overlaid) this.scales = scalesOf(this.plot);
  }

  remove() {
    this.plotly?.purge(this.plot);
    this.figure.remove();
  }
}

class Scrubber {
  constructor(parent) {
    this.root = add(parent, "div", "fs-scene");
    this.headline = add(this.root, "p", "fs-headline");
    this.controls = add(this.root, "div", "fs-controls");
    this.figures = add(this.root, "div", "fs-figures");
    this.grid = add(this.root, "div", "fs-panels");
    this.note = add(this.root, "p", "fs-note");
    this.warning = add(this.root, "p", "fs-warning");
    [this.sliders, this.panels] = [[], []];
    this.resizer = new ResizeObserver(() => this.scene && this.show());
    this.resizer.observe(this.grid);
  }

  async update({ data, setStateValue }) {
    this.send = setStateValue;
    if (data.scene !== this.source) this.build(data.scene);
    this.sliders.forEach((slider, at) => slider.follow(data.sliders[at]));
    if (!this.inHand?.isAhead) this.inHand = null;
    this.show();
    if (this.panels.length) {
      const [plotly] = await Promise.all([loadPlotly(data.plotly), document.fonts.ready]); // margins depend on the font
      for (const panel of this.panels) panel.plotly = plotly;
      await this.show();
    }
    if (data.scene === this.source) this.root.dataset.drawn = "";
  }

  build(source) {
    this.source = source;
    this.scene = JSON.parse(source);
    delete this.root.dataset.drawn;
    const { sliders, frames, charts } = this.scene;
    if (this.sliders.length !== sliders.length) {
      this.controls.replaceChildren();
      this.inHand = null;
      this.sliders = sliders.map((_, at) => new Slider(this.controls, () => this.moved(at), (report) => this.released(at, report)));
    }
    const ends = [0, frames.length - (sliders[1]?.values.length ?? 0), frames.length];
    sliders.forEach((slider, at) => this.sliders[at].build(slider, frames.slice(ends[at], ends[at + 1]), ends[at]));
    this.warning.hidden = !frames.some((frame) => frame.warning);
    this.figures.replaceChildren();
    this.tiles = frames[0].tiles.map(() => {
      const tile = add(this.figures, "div", "fs-tile");
      const parts = ["label", "value", "change", "detail"].map((part) => [part, add(tile, "span", `fs-${part}`)]);
      return { tile, parts };
    });
    const table = frames[0].table.length ? add(this.figures, "table", "fs-matrix") : null;
    this.cells = frames[0].table.map((row, down) => {
      const line = add(table, "tr");
      return row.map((_, across) => add(line, down && across ? "td" : "th"));
    });
    const groups = [];
    for (const chart of charts) {
      if (chart.tab && groups.at(-1)?.[0].tab) groups.at(-1).push(chart);
      else groups.push([chart]);
    }
    if (this.panels.length !== groups.length) {
      this.clearPanels();
      this.panels = groups.map(() => new Panel(this.grid, (step) => this.pick(step)));
    }
    groups.forEach((group, at) => this.panels[at].build(group));
  }

  moved(at) {
    this.inHand = this.sliders[at];
    for (const panel of this.panels) panel.turn = at;
    this.show();
  }

  released(at, report) {
    this.send(["first", "second"][at], report);
  }

  show() {
    const slider = this.inHand ?? this.sliders[0];
    const frame = slider ? slider.start + slider.step : 0;
    const now = this.scene.frames[frame];
    for (const part of ["headline", "note", "warning"]) setText(this[part], now[part]);
    this.tiles.forEach(({ tile, parts }, at) => {
      tile.title = now.tiles[at].meaning;
      tile.dataset.tone = now.tiles[at].tone;
      for (const [part, element] of parts) setText(element, now.tiles[at][part]);
    });
    this.cells.forEach((row, down) => row.forEach((cell, across) => {
      setText(cell, now.table[down][across]);
      cell.title = now.table[down][across];
    }));
    return Promise.all(this.panels.map((panel) => panel.show(frame, slider?.start > 0)));
  }

  pick(step) {
    if (!Number.isInteger(step) || !this.sliders.length) return;
    this.sliders[0].move(step);
    this.sliders[0].report();
  }

  clearPanels() {
    for (const panel of this.panels) panel.remove();
  }
}

export default function (component) {
  const scrubber = (component.parentElement.scrubber ??= new Scrubber(component.parentElement));
  scrubber.update(component);
  return () => {
    for (const slider of scrubber.sliders) clearTimeout(slider.timer);
    scrubber.resizer.disconnect();
    scrubber.clearPanels();
    scrubber.root.remove();
    delete component.parentElement.scrubber;
  };
}
