// Draws each figure of a report from the JSON inside it (see figure.go).
"use strict";

// Okabe and Ito's colours, then Tol's: both are safe for colour-blind readers.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#332288", "#999933", "#882255", "#777777", "#44aa99", "#ddcc77"];
const INK = "#3b4654";
const FONT = "-apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif";
const CHARACTER = 6.6; // pixels, roughly, at the figures' font size
const keys = JSON.parse(document.getElementById("keys").textContent);

const digits = (n) => (x) => {
  const size = Math.abs(x);
  return size !== 0 && (size < 1e-4 || size >= 1e7) ? d3.format(`.${n - 1}~e`)(x) : d3.format(`.${n}~r`)(x);
};
const shorten = (text, n) => (text.length > n ? text.slice(0, n - 1) + "…" : text);

// The page's keys keep their colours; other names take those that this figure leaves free.
function colours(layers) {
  const names = [...new Set(layers.map((layer) => layer.name).filter(Boolean))];
  const ofKey = (name) => PALETTE[keys.indexOf(name) % PALETTE.length];
  const free = PALETTE.filter((colour) => !names.some((name) => ofKey(name) === colour));
  const plain = new Set(layers.filter((layer) => layer.plain).map((layer) => layer.name));
  let next = 0;
  return new Map(names.map((name) => [name, plain.has(name) ? INK : ofKey(name) ?? free[next++ % free.length] ?? INK]));
}

function points(layer) {
  return Array.from(layer.x ?? layer.y ?? [], (_, i) => ({
    layer,
    x: layer.x?.[i], y: layer.y?.[i], x2: layer.x2?.[i], y2: layer.y2?.[i],
    value: layer.value?.[i], label: layer.labels?.[i], opens: layer.opens?.[i] ?? -1,
  }));
}

function mark(layer, data, named, clip) {
  const colour = layer.value ? "value" : named.get(layer.name) ?? INK;
  const opacity = (layer.faint ? 0.35 : 1) * (layer.backdrop && layer.mark === "box" ? 0.42 : 1);
  const line = { clip, stroke: colour, strokeOpacity: opacity, strokeWidth: layer.faint ? 1 : 1.5, strokeDasharray: layer.dashed ? "5 4" : undefined };
  const area = layer.hollow ? { clip, stroke: colour, strokeOpacity: opacity } : { clip, fill: colour, fillOpacity: opacity };
  const at = { x: "x", y: "y" };
  const span = { x1: "x", y1: "y", x2: "x2", y2: "y2" };
  switch (layer.mark) {
    case "line": return Plot.line(data, { ...at, ...line });
    case "dot": return Plot.dot(data, { ...at, ...area, clip: false, r: layer.small || layer.faint || data.length > 400 ? 2.5 : 4 });
    case "text": return Plot.text(data, { ...at, text: "label", dy: -11, fill: colour, stroke: "white", strokeWidth: 3 });
    case "band": return Plot.areaY(data, { x: "x", y1: "y", y2: "y2", clip, fill: colour, fillOpacity: 0.2 });
    case "box": return Plot.rect(data, { ...span, ...area, shapeRendering: "crispEdges" });
    case "segment": return Plot.link(data, { ...span, ...line });
    case "ruleX": return Plot.ruleX(data, { x: "x", ...line });
    case "ruleY": return Plot.ruleY(data, { y: "y", ...line });
  }
  throw new Error(`unknown mark ${layer.mark}`);
}

// One tip serves the whole figure, so that two never overlap.
function hover(spec, data) {
  const middle = (axis, a, b) => (axis.log ? Math.sqrt(a * b) : (a + b) / 2);
  const targets = data
    .filter((p) => ["line", "dot", "box"].includes(p.layer.mark) && !p.layer.backdrop && p.x != null && p.y != null)
    .map((p) => (p.layer.mark === "box" ? { ...p, x: middle(spec.x, p.x, p.x2), y: middle(spec.y, p.y, p.y2), end: p.y2 } : p));
  const reading = (axis, v) => `${axis.label ? axis.label + ": " : ""}${axis.names?.[Math.round(v)] ?? digits(5)(v)}`;
  const title = (p) => [
    p.layer.name, p.label, reading(spec.x, p.x),
    // A bar is read at its end, a cell at its middle.
    reading(spec.y, p.end != null && p.layer.y.every((y) => y === 0) ? p.end : p.y),
    p.value != null && reading(spec.shade ?? {}, p.value),
  ].filter(Boolean).join("\n");
  return Plot.tip(targets, Plot.pointer({ x: "x", y: "y", title, lineWidth: 36 }));
}

function scale(axis, vertical, length) {
  const options = { label: axis.label || null, labelAnchor: "center", labelArrow: "none" };
  if (axis.names) {
    const n = axis.names.length;
    const every = Math.ceil(n / (length / 13));
    return { ...options, domain: vertical ? [n - 0.5, -0.5] : [-0.5, n - 0.5], ticks: d3.range(0, n, every), tickSize: 0, tickFormat: (i) => shorten(axis.names[i], 22) };
  }
  const extent = axis.min !== axis.max ? { domain: [axis.min, axis.max] } : { inset: 8 };
  const ticks = Math.max(3, length / (vertical ? 50 : 85));
  return { ...options, ...extent, grid: true, ticks, type: axis.log ? "log" : "linear", tickFormat: axis.log ? "~g" : digits(8) };
}

// The legend is part of the SVG, so that a downloaded figure is complete.
function legend(spec, named, shade, width) {
  const group = d3.create("svg:g").attr("text-anchor", "start");
  const text = (x, y, words) => group.append("text").attr("x", x).attr("y", y + 4).text(words);
  let x = 0;
  let y = 12;
  const place = (size) => {
    if (x > 0 && x + size > width) [x, y] = [0, y + 17];
    x += size + 14;
    return x - size - 14;
  };
  const entries = new Map(spec.layers.filter((layer) => layer.name).reverse().map((layer) => [layer.name, layer]));
  for (const [name, colour] of named) {
    const layer = entries.get(name);
    const words = shorten(name, Math.floor((width - 24) / CHARACTER));
    const left = place(22 + words.length * CHARACTER * 0.92);
    if (["dot", "box", "band"].includes(layer.mark)) {
      group.append("rect").attr("x", left + 6).attr("y", y - 5).attr("width", 10).attr("height", 10).attr("rx", layer.mark === "dot" ? 5 : 1)
        .attr("stroke", colour).attr("fill", layer.hollow ? "none" : colour).attr("fill-opacity", layer.mark === "band" ? 0.25 : 1);
    } else {
      group.append("path").attr("d", `M${left},${y}h17`).attr("stroke", colour).attr("stroke-width", 2).attr("stroke-dasharray", layer.dashed ? "5 3" : null);
    }
    text(left + 22, y, words);
  }
  if (shade) {
    const [lo, hi] = d3.extent(shade.domain);
    const before = `${spec.shade?.label ?? ""}\u2002${digits(2)(lo)} `;
    const bar = place(before.length * CHARACTER + 140) + before.length * CHARACTER;
    text(bar - 5, y, before).attr("text-anchor", "end");
    for (let i = 0; i < 25; i++) {
      group.append("rect").attr("x", bar + 4 * i).attr("y", y - 5).attr("width", 4.5).attr("height", 10).attr("fill", shade.apply(lo + ((hi - lo) * i) / 24));
    }
    text(bar + 105, y, digits(2)(hi));
  }
  return { node: group.node(), height: x === 0 ? 0 : y + 8 };
}

function shading(spec, data) {
  const [lo, hi] = d3.extent(data, (p) => p.value);
  if (lo === undefined) return undefined;
  const reach = Math.max(-lo, hi) || 1;
  return spec.shade?.diverging ? { type: "linear", scheme: "BuRd", domain: [-reach, reach] } : { type: "linear", scheme: "viridis", domain: [lo, hi] };
}

function chart(spec, width) {
  // Zero and negative numbers have no place on a log axis.
  const drawable = (axis, v) => (axis.log && v != null && v <= 0 ? null : v);
  const data = spec.layers.map((layer) => points(layer).map((p) => (
    { ...p, x: drawable(spec.x, p.x), x2: drawable(spec.x, p.x2), y: drawable(spec.y, p.y), y2: drawable(spec.y, p.y2) })));
  const all = data.flat();
  const named = colours(spec.layers);
  const color = shading(spec, all);
  const key = legend(spec, named, color && Plot.scale({ color }), width);
  const longest = (names) => d3.max(names, (name) => shorten(name, 22).length) * CHARACTER;
  const slanted = spec.x.names && longest(spec.x.names) > (width - 90) / spec.x.names.length;
  const height = spec.height || (spec.y.names ? Math.min(900, Math.max(200, 70 + 19 * spec.y.names.length)) : 290);
  const yTicks = d3.ticks(...d3.extent(all.flatMap((p) => [p.y, p.y2])), 5).map(digits(8));
  const clip = spec.x.min !== spec.x.max || spec.y.min !== spec.y.max;
  const svg = Plot.plot({
    width, color,
    height: height + key.height,
    marginTop: 14 + key.height,
    marginRight: 18,
    marginLeft: (spec.y.label ? 30 : 12) + Math.max(30, spec.y.log ? 40 : longest(spec.y.names ?? yTicks) || 0),
    marginBottom: slanted ? 36 + 0.7 * longest(spec.x.names) : 42,
    style: { fontFamily: FONT, fontSize: "12px", color: "#1c2430", background: "white" },
    x: { ...scale(spec.x, false, width), tickRotate: slanted ? -40 : 0 },
    y: scale(spec.y, true, height),
    marks: [...spec.layers.map((layer, i) => mark(layer, data[i], named, clip)), hover(spec, all)],
  });
  svg.append(key.node);
  return svg;
}

function download(svg, title) {
  const copy = svg.cloneNode(true);
  copy.querySelectorAll("[aria-label=tip]").forEach((tip) => tip.remove());
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  link.download = (title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "") || "figure") + ".svg";
  link.click();
}

// Puts a title, a download button and the chart at the top of host.
function show(host, spec) {
  const holder = d3.select(host).insert("div", ":first-child").attr("class", "chart").node();
  const title = d3.select(host).insert("div", ":first-child").attr("class", "title");
  title.append("h3").text(spec.title);
  title.append("button").attr("title", "Download this figure").text("SVG").on("click", () => download(holder.firstChild, spec.title));
  let drawnWidth = 0;
  const draw = () => {
    if (holder.clientWidth === drawnWidth || holder.clientWidth === 0) return;
    drawnWidth = holder.clientWidth;
    holder.replaceChildren(chart(spec, drawnWidth));
  };
  draw();
  window.addEventListener("resize", draw);
  if (!spec.details) return;
  const detail = d3.select(host).append("div").attr("class", "detail");
  holder.style.cursor = "pointer";
  // Plot would pin the tip on a press, and spend the next click on letting it go.
  holder.addEventListener("pointerdown", (event) => event.stopPropagation(), true);
  holder.addEventListener("click", () => {
    const chosen = spec.details[holder.firstChild.value?.opens];
    if (!chosen) return;
    detail.html("");
    if (chosen.layers.length > 0) return show(detail.node(), chosen);
    detail.append("h3").text(chosen.title);
    for (const part of chosen.details ?? []) show(detail.append("div").node(), part);
    detail.node().scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
}

for (const figure of document.querySelectorAll("figure")) {
  show(figure, JSON.parse(figure.querySelector("script").textContent));
}
