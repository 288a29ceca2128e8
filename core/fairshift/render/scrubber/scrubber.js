// Swaps frames that Python worked out beforehand. It computes nothing. It writes only text, but
// for cards and sentences, which come as HTML that Python has escaped.

function add(parent, tag, className = "", text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function setMarkup(element, html = "") {
  if (element.drawn !== html) element.innerHTML = element.drawn = html;
}

class Scrubber {
  constructor(parent) {
    this.root = add(parent, "div", "fs-scene");
    this.top = add(this.root, "div", "fs-top-row");
    this.card = add(this.top, "div", "fs-card-place");
    this.headline = add(this.root, "p", "fs-headline");
    this.controls = add(this.root, "div", "fs-controls");
    this.figures = add(this.root, "div", "fs-figures");
    this.formula = add(this.root, "p", "fs-formula");
    this.grid = add(this.root, "div", "fs-panels");
    this.lines = add(this.root, "div", "fs-lines-place");
    this.note = add(this.root, "p", "fs-note");
    this.foot = add(this.root, "div", "fs-foot");
    this.warning = add(this.foot, "p", "fs-warning");
    this.fold = add(this.foot, "details", "fs-fold");
    this.goButton = Object.assign(document.createElement("button"), { className: "fs-button", textContent: "Go there" });
    [this.sliders, this.panels] = [[], []];
    this.resizer = new ResizeObserver(() => this.scene && this.show());
    this.resizer.observe(this.grid);
  }

  // The sliders are below the card, and must not move under the pointer as its words change. So it
  // has the room of its wordiest frames.
  holdCardStill() {
    const width = this.card.clientWidth;
    if (this.top.hidden || width === this.heldAt) return;
    this.heldAt = width;
    this.card.style.minHeight = "";
    const words = (html) => html.replace(/<[^>]*>/g, "").length;
    const cards = this.scene.frames.map(({ card }) => [words(card), card]).sort(([a], [b]) => b - a);
    const heights = cards.filter((_, at) => at < 4 || at % 10 === 0).map(([, card]) => {
      setMarkup(this.card, card);
      return this.card.offsetHeight;
    });
    this.card.style.minHeight = `${Math.max(...heights)}px`;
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
    this.foot.hidden = this.warning.hidden && !this.scene.fold;
    this.top.hidden = this.lines.hidden = !frames[0].card;
    this.heldAt = undefined;
    if (frames[0].card) this.top.append(this.figures);
    else this.controls.after(this.figures);
    this.figures.replaceChildren();
    this.tiles = frames[0].tiles.map(() => {
      const tile = add(this.figures, "div", "fs-tile");
      const parts = ["label", "value", "change", "detail"].map((part) => [part, add(tile, "span", `fs-${part}`)]);
      return { tile, parts };
    });
    this.figures.classList.toggle("fs-plain", frames.every(({ tiles }) => tiles.every(({ detail }) => !detail)));
    this.fold.replaceChildren();
    if (this.scene.fold) add(this.fold, "summary", "", this.scene.fold);
    const table = frames[0].table.length ? add(this.scene.fold ? this.fold : this.figures, "table", "fs-matrix") : null;
    this.cells = frames[0].table.map((row, down) => {
      const line = add(table, "tr");
      return row.map((_, across) => add(line, down && across ? "td" : "th"));
    });
    const groups = [];
    for (const chart of charts) {
      if (chart.tab && groups.at(-1)?.[0].tab) groups.at(-1).push(chart);
      else groups.push([chart]);
    }
    this.root.classList.toggle("fs-dense", groups.length > 4);
    if (this.panels.length !== groups.length) {
      this.clearPanels();
      this.panels = groups.map(() => new Panel(this.grid, (step) => this.pick(step)));
    }
    groups.forEach((group, at) => this.panels[at].build(group));
  }

  moved(at) {
    this.inHand = this.sliders[at];
    this.show();
  }

  released(at, report) {
    this.send(["first", "second"][at], report);
  }

  show() {
    const slider = this.inHand ?? this.sliders[0];
    const frame = slider ? slider.start + slider.step : 0;
    const now = this.scene.frames[frame];
    for (const part of ["note", "warning", "formula"]) setMarkup(this[part], now[part]);
    this.holdCardStill();
    setMarkup(this.card, now.card);
    setMarkup(this.lines, now.card_lines);
    this.offerNextStep(now.destination);
    setMarkup(this.headline, now.headline);
    this.note.hidden = !now.note;
    this.tiles.forEach(({ tile, parts }, at) => {
      tile.title = `${now.tiles[at].label}: ${now.tiles[at].meaning}`;
      tile.dataset.tone = now.tiles[at].tone;
      for (const [part, element] of parts) setText(element, now.tiles[at][part]);
    });
    this.cells.forEach((row, down) => row.forEach((cell, across) => {
      setText(cell, now.table[down][across]);
      cell.title = now.table[down][across];
    }));
    return Promise.all(this.panels.map((panel) => panel.show(frame, slider?.start > 0)));
  }

  // Only where Python listens, since a search needs it and a report must not say "go".
  offerNextStep(destination = null) {
    const [slider] = this.sliders;
    const next = this.lines.querySelector(".fs-next");
    if (destination === null || !next || !slider?.takesSteps) return this.goButton.remove();
    this.goButton.onclick = () => (destination === "search" ? slider.send({ search: true }) : this.pick(destination));
    if (this.goButton.parentNode !== next) next.append(this.goButton);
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
