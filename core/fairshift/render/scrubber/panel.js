// One place for a chart, or for several that take turns.

const NO_TRANSITION = { transition: { duration: 0 }, frame: { duration: 0, redraw: false }, mode: "immediate" };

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
    this.caption.title = charts.length > 1 ? "" : this.chart.title;
    this.caption.classList.toggle("fs-tabs", charts.length > 1);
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
