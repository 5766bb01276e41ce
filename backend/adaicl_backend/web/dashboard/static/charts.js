// The learning curve, the recall curve and the map. Plotly is large, so it loads after the page can be used.

// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#8a8a8a"];
const OPTIONS = { displayModeBar: false, responsive: true };
const element = (id) => document.getElementById(id);
const addresses = element("charts").dataset;
let latest, library;

// Plotly reads some tags in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function loadPlotly() {
  return (library ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: addresses.library, onload, onerror }));
  }));
}

const ink = () => getComputedStyle(document.body).color;

function plot(id, traces, xaxis, yaxis) {
  const target = element(id), grid = { gridcolor: "#8883", zeroline: false };
  const isNew = !target.data;
  if (isNew) target.replaceChildren();
  Plotly.react(target, traces, {
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", uirevision: id, hovermode: "closest",
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a swipe must scroll the page
    font: { color: ink(), family: getComputedStyle(document.body).fontFamily },
    margin: { l: yaxis.visible === false ? 0 : 44, r: 8, t: 8, b: 8 },
    showlegend: true, legend: { orientation: "h", y: xaxis.visible === false ? 0 : -0.2 },
    xaxis: { ...grid, ...xaxis }, yaxis: { ...grid, ...yaxis },
  }, OPTIONS);
  if (isNew && id === "map") {
    target.on("plotly_click", ({ points }) => location.assign(`${addresses.tasks}/${points[0].customdata}`));
  }
}

function drawCurve({ history, target, rewordings }) {
  if (!history.some((point) => point.labels)) return;
  const audited = history.filter((point) => point.accuracy !== null);
  const line = (points, key, name, style, more) => ({
    x: points.map((point) => point.labels), y: points.map((point) => point[key]),
    mode: points.length > 1 ? "lines" : "markers", name, line: style, marker: { color: style.color }, ...more,
  });
  const edge = { width: 0, color: COLOURS[0] };
  const ends = [0, history.at(-1).labels].map((labels) => ({ labels, target }));
  plot("curve", [
    line(audited, "low", "Low", edge, { showlegend: false }),
    line(audited, "high", "95% interval", edge, { fill: "tonexty", fillcolor: "#0072b240" }),
    line(audited, "accuracy", "Estimate", { color: COLOURS[0], width: 3 }),
    line(history, "confidence", "Mean confidence", { color: COLOURS[1] }),
    line(ends, "target", "Target", { color: ink(), dash: "dot", width: 1 }),
    ...rewordings.map((labels, at) => ({
      x: [labels, labels], y: [0, 1], mode: "lines", name: "New wording", showlegend: !at, line: { color: COLOURS[3], dash: "dash" },
    })),
  ], { title: { text: "Labels" }, automargin: true }, { tickformat: ".0%" });
}

function drawFound({ found }) {
  if (!found.length || !element("recall-curve")) return;
  const trace = { y: [0, ...found], mode: "lines", name: "Found", showlegend: false, line: { color: COLOURS[0], width: 3 } };
  plot("recall-curve", [trace], { title: { text: "Tasks labelled" }, automargin: true }, { title: { text: "Found" }, rangemode: "tozero" });
}

function drawMap({ points }) {
  if (!points.length) return;
  const dots = (own, name, marker) => ({
    x: own.map((point) => point.place[0]), y: own.map((point) => point.place[1]),
    customdata: own.map((point) => point.task), mode: "markers", name: asText(name.slice(0, 40)), marker, hoverinfo: "text",
    text: own.map((point) => `${asText(point.text)}<br><b>${asText(point.answer)}</b>, ${Math.round(100 * point.confidence)}%`),
  });
  const groups = [...new Set(points.map((point) => point.group))].sort();
  const byBelief = () => groups.map((group, at) => {
    const own = points.filter((point) => point.group === group);
    return dots(own, group, { color: COLOURS[at], size: 7, opacity: own.map((point) => 0.2 + 0.8 * point.confidence ** 3) });
  });
  const byConfidence = () => [dots(points, "Tasks", {
    color: points.map((point) => point.confidence), size: 7,
    colorscale: [[0, COLOURS[5]], [1, COLOURS[4]]], colorbar: { tickformat: ".0%", thickness: 10, outlinewidth: 0 },
  })];
  const marked = (mark, name, symbol, size) =>
    dots(points.filter((point) => point.mark === mark), name, { symbol, size, color: ink(), line: { width: 1.5 } });
  const isByBelief = element("colouring").value === "belief";
  element("key").textContent = isByBelief ? "Paler points are less sure." : "Orange points are less sure than blue ones.";
  plot("map", [
    ...(isByBelief ? byBelief() : byConfidence()),
    marked("labelled", "Labelled", "circle-open", 9),
    marked("queued", "Queued", "diamond-open", 14),
  ], { visible: false }, { visible: false });
}

function draw() {
  if (!latest) return;
  drawCurve(latest);
  drawFound(latest);
  drawMap(latest);
}

async function fetchAndDraw() {
  if (!element("charts").textContent.trim()) return;
  const [reply] = await Promise.all([fetch(addresses.source), loadPlotly()]);
  if (reply.ok) latest = await reply.json();
  draw();
}

element("charts").addEventListener("change", fetchAndDraw);
element("colouring").addEventListener("change", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
requestAnimationFrame(() => setTimeout(fetchAndDraw));
