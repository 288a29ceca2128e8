// Draws a chart's moving traces over it as plain SVG, in a fraction of the time that plotly takes.

const DASHES = { dot: "3 3", dash: "9 6" };

function addSvg(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function unescaped(text) {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

// From the axes' units to pixels, going by where plotly has put the plotting area.
function scalesOf(plot) {
  const area = plot.querySelector(".nsewdrag");
  const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => Number(area.getAttribute(name)));
  const scale = ([low, high], start, length) => (value) => start + (length * (value - low)) / (high - low);
  return [scale(plot.layout.xaxis.range, x, width), scale(plot.layout.yaxis.range, y + height, -height)];
}

function paintLine(layer, { line }, points) {
  const d = points.map((point, at) => (point ? `${points[at - 1] ? "L" : "M"}${point}` : "")).join("");
  addSvg(layer, "path", { d, fill: "none", stroke: line.color, "stroke-width": line.width, "stroke-dasharray": DASHES[line.dash] ?? "none" });
}

function paintMark(layer, { marker, hovertext }, [x, y], at) {
  const own = (value) => (Array.isArray(value) ? value[at] : value);
  const [colour, radius, symbol] = [own(marker.color), own(marker.size) / 2, own(marker.symbol)];
  if (symbol === "triangle-right") {
    addSvg(layer, "path", { d: `M${x + radius},${y}l${-1.6 * radius},${-radius}v${2 * radius}z`, fill: colour });
    return;
  }
  const mark = addSvg(layer, "circle", {
    cx: x, cy: y, r: radius, fill: symbol === "circle-open" ? "transparent" : colour,
    stroke: marker.line.color ?? colour, "stroke-width": own(marker.line.width),
  });
  if (hovertext) addSvg(mark, "title", {}, unescaped(hovertext[at]));
}

function paintText(layer, { text, textposition }, [x, y], at) {
  const [up, across] = textposition.split(" ");
  const anchor = { left: "end", center: "middle", right: "start" }[across];
  addSvg(layer, "text", { x, y: y + { top: -4, middle: 5, bottom: 14 }[up], "text-anchor": anchor }, unescaped(text[at]));
}

function paint(layer, traces, [across, up]) {
  const drawing = document.createDocumentFragment();
  for (const trace of traces) {
    const points = trace.x.map((x, at) => (x === null || trace.y[at] === null ? null : [across(x), up(trace.y[at])]));
    if (trace.mode === "lines") paintLine(drawing, trace, points);
    else points.forEach((point, at) => point && (trace.mode === "text" ? paintText : paintMark)(drawing, trace, point, at));
  }
  layer.replaceChildren(drawing);
}

