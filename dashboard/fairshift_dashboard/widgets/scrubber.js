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

class Scrubber {
  constructor(parent) {
    this.root = add(parent, "div", "fs-scene");
    this.headline = add(this.root, "p", "fs-headline");
    this.control = add(this.root, "div", "fs-control");
    this.name = add(this.control, "span", "fs-name");
    this.low = add(this.control, "span", "fs-end");
    this.input = Object.assign(add(this.control, "input"), { type: "range", min: 0, step: 1 });
    this.high = add(this.control, "span", "fs-end");
    this.label = add(this.control, "output", "fs-label");
    this.figures = add(this.root, "div", "fs-figures");
    this.panels = add(this.root, "div", "fs-panels");
    this.note = add(this.root, "p", "fs-note");
    this.warning = add(this.root, "p", "fs-warning");
    this.plots = [];
    this.resizer = new ResizeObserver(() => this.resize());
    this.resizer.observe(this.panels);

    this.input.oninput = () => { this.unreported = true; this.show(this.input.valueAsNumber); };
    this.input.onkeydown = () => { this.byKey = true; };
    this.input.onpointerdown = () => { this.byKey = false; };
    this.input.onchange = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.report(), this.byKey ? KEY_PAUSE_MS : 0);
    };
    this.input.onblur = () => this.report();
  }

  update({ data, setStateValue }) {
    this.send = setStateValue;
    // Python may still be answering an earlier move, and must not pull the slider back to it.
    const behind = this.unreported || (this.serial && this.serial !== data.serial);
    const rebuilt = data.scene !== this.source;
    if (rebuilt) this.build(data.scene);
    const frame = Math.min(behind ? this.frame : data.frame, this.scene.frames.length - 1);
    if (rebuilt || frame !== this.frame) this.show(frame);
    if (rebuilt && this.plots.length) this.draw(data.plotly);
  }

  build(source) {
    this.source = source;
    this.scene = JSON.parse(source);
    this.drawn = false;
    delete this.root.dataset.drawn;
    const { slider, frames, charts } = this.scene;
    this.control.hidden = !slider;
    if (slider) {
      [this.name.textContent, this.low.textContent, this.high.textContent] = [slider.name, slider.low, slider.high];
      this.name.title = slider.meaning;
      this.input.setAttribute("aria-label", slider.name);
      this.input.max = frames.length - 1;
    }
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
    if (this.plots.length !== charts.length) {
      this.clearPlots();
      this.plots = charts.map(() => {
        const panel = add(this.panels, "figure");
        add(panel, "figcaption");
        return add(panel, "div", "fs-plot");
      });
    }
    charts.forEach((chart, at) => {
      this.plots[at].previousSibling.textContent = chart.title;
      this.plots[at].style.height = `${chart.layout.height}px`;
    });
  }

  async draw(url) {
    const scene = this.scene;
    [this.plotly] = await Promise.all([loadPlotly(url), document.fonts.ready]); // margins depend on the font
    if (scene !== this.scene || !this.root.isConnected) return;
    const frame = this.frame;
    await Promise.all(scene.charts.map(async (chart, at) => {
      const plot = this.plots[at];
      const moves = chart.moves[frame] ?? [];
      const first = chart.data.length - moves.length;
      const data = structuredClone(chart.data.map((trace, place) => ({ ...trace, ...moves[place - first] })));
      await this.plotly.react(plot, data, { ...chart.layout, width: plot.clientWidth || 400 }, { displayModeBar: false });
      plot.removeAllListeners("plotly_click");
      plot.on("plotly_click", ({ points }) => this.pick(points[0].customdata));
    }));
    if (scene !== this.scene) return;
    this.drawn = true;
    this.root.dataset.drawn = "";
    this.resize();
    if (frame !== this.frame) this.move();
  }

  show(frame) {
    const now = this.scene.frames[frame];
    this.frame = this.input.value = frame;
    this.input.setAttribute("aria-valuetext", now.label);
    for (const part of ["label", "headline", "note", "warning"]) setText(this[part], now[part]);
    this.tiles.forEach(({ tile, parts }, at) => {
      tile.title = now.tiles[at].meaning;
      tile.dataset.tone = now.tiles[at].tone;
      for (const [part, element] of parts) setText(element, now.tiles[at][part]);
    });
    this.cells.forEach((row, down) => row.forEach((cell, across) => {
      setText(cell, now.table[down][across]);
      cell.title = now.table[down][across];
    }));
    if (this.drawn) this.move();
  }

  move() {
    this.scene.charts.forEach((chart, at) => {
      const data = structuredClone(chart.moves[this.frame] ?? []);
      const traces = data.map((_, place) => chart.data.length - data.length + place);
      // A newer frame interrupts an older one, which plotly reports as a rejection.
      if (data.length) this.plotly.animate(this.plots[at], { data, traces }, NO_TRANSITION).catch(() => {});
    });
  }

  resize() {
    for (const plot of this.drawn ? this.plots : []) {
      const width = plot.clientWidth;
      if (width && width !== plot.layout.width) this.plotly.relayout(plot, { width });
    }
  }

  pick(frame) {
    if (!Number.isInteger(frame) || !this.scene.slider) return;
    this.unreported = true;
    this.show(frame);
    this.report();
  }

  report() {
    if (!this.unreported) return;
    this.unreported = false;
    this.serial = Date.now();
    this.send("position", { frame: this.frame, serial: this.serial });
  }

  clearPlots() {
    for (const plot of this.plots) this.plotly?.purge(plot);
    this.panels.replaceChildren();
  }
}

export default function (component) {
  const scrubber = (component.parentElement.scrubber ??= new Scrubber(component.parentElement));
  scrubber.update(component);
  return () => {
    clearTimeout(scrubber.timer);
    scrubber.resizer.disconnect();
    scrubber.clearPlots();
    scrubber.root.remove();
    delete component.parentElement.scrubber;
  };
}
