// Draws the page that chart.hpp describes.
"use strict";

const loadedModules = {};
function load(name) {
  // The one module whose file is not named after it.
  const file = name === "vega-selections" ? "vega-selection" : name;
  if (!loadedModules[file]) {
    const module = { exports: (loadedModules[file] = {}) };
    vegaModules[file](module, module.exports, load);
  }
  return loadedModules[file];
}

const vega = { ...load("vega-util"), ...load("vega-parser"), ...load("vega-view") };
Object.assign(load("vega-dataflow").transforms, load("vega-transforms"), load("vega-view-transforms"), load("vega-encode"));

// Okabe and Ito's colours, which stay apart under every common kind of colour blindness.
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"];
const page = JSON.parse(document.getElementById("data").textContent);
const tooltip = document.getElementById("tooltip");

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function shown(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return String(value ?? "");
  const rounded = Number(value.toPrecision(4));
  return Math.abs(rounded) < 1e-3 ? rounded.toExponential() : String(rounded);
}

function withTooltips(chart, rows) {
  return rows.map((row) => {
    const x = shown(row.x) + (row.end === undefined ? "" : ` to ${shown(row.end)}`);
    const lines = [row.series, `${chart.x.title}: ${x}`, `${chart.y.title}: ${shown(row.y)}`];
    if (row.low) lines.push(`90% interval: ${shown(row.low)} to ${shown(row.high)}`);
    if (row.status) lines.push(`measured, ${row.status}`);
    return { ...row, tip: lines.join("\n") };
  });
}

function scaleAndAxis(name, axis, values) {
  const range = name === "x" ? "width" : "height";
  const guide = { scale: name, orient: name === "x" ? "bottom" : "left", title: axis.title, labelLimit: 220 };
  if (axis.scale === "band") {
    return [{ name, range, type: "band", domain: [...new Set(values)], padding: 0.15 }, { ...guide, labelOverlap: true }];
  }
  const [low, high] = vega.extent(values);
  if (axis.scale === "linear") {
    return [{ name, range, domain: [low, high], nice: true, zero: true }, { ...guide, grid: true, tickCount: 6 }];
  }
  const scale = { name, range, type: "log", domain: [low / 1.15, high * 1.15] };
  const base = axis.scale === "log2" ? 2 : 10;
  const steps = base === 10 && high / low < 300 ? [1, 2, 5] : [1];
  const ticks = Array.from({ length: 100 }, (_, i) => i - 40)
    .flatMap((power) => steps.map((step) => step * base ** power))
    .filter((tick) => tick >= scale.domain[0] && tick <= scale.domain[1]);
  const format = base === 2 && high < 1e6 ? "d" : "~s";
  return [scale, { ...guide, grid: true, labelOverlap: true, format, ...(ticks.length > 1 && { values: ticks }) }];
}

function marksOf() {
  const x = { scale: "x", field: "x" };
  const y = { scale: "y", field: "y" };
  const colour = { scale: "colour", field: "series" };
  const tip = { field: "tip" };
  const mark = (type, data, enter) => ({ type, from: { data }, encode: { enter } });
  const eachSeries = (data, inner) => ({ type: "group", from: { facet: { name: "part", data, groupby: "series" } }, marks: [inner] });
  return [
    eachSeries("bands", mark("area", "part", {
      x, y: { scale: "y", field: "low" }, y2: { scale: "y", field: "high" }, fill: colour, fillOpacity: { value: 0.14 },
    })),
    eachSeries("lines", mark("line", "part", { x, y, stroke: colour, strokeWidth: { value: 2 } })),
    mark("symbol", "lines", { x, y, fill: colour, size: { value: 14 }, stroke: { value: "transparent" }, strokeWidth: { value: 8 }, tooltip: tip }),
    mark("symbol", "points", {
      x, y, stroke: colour, strokeWidth: { value: 1.5 }, size: { value: 60 }, shape: { scale: "shape", field: "status" },
      fill: [{ test: "datum.status === 'fitted'", value: "white" }, colour], tooltip: tip,
    }),
    mark("rect", "bars", { x, x2: { scale: "x", field: "end" }, y, height: { scale: "y", band: 1 }, fill: colour, tooltip: tip }),
  ];
}

function specOf(chart) {
  const rows = [...chart.lines, ...chart.points, ...chart.bars];
  const valuesOf = (...fields) => rows.flatMap((row) => fields.map((field) => row[field])).filter((value) => value != null);
  const [xScale, xAxis] = scaleAndAxis("x", chart.x, valuesOf("x", "end"));
  const [yScale, yAxis] = scaleAndAxis("y", chart.y, valuesOf("y", "low", "high"));
  const series = [...new Set(valuesOf("series"))];
  const legends = [{ fill: "colour", orient: "bottom", direction: "vertical", columns: series.some((name) => name.length > 34) ? 1 : 2, labelLimit: 400, symbolType: "square" }];
  if (chart.points.length > 0) {
    const fill = { signal: "datum.value === 'fitted' ? 'white' : '#555'" };
    legends.push({ shape: "shape", orient: "bottom", direction: "vertical", title: "measured", encode: { symbols: { update: { fill } } } });
  }
  return {
    width: 570, height: 290, padding: 4, background: "white",
    autosize: { type: "fit-x", contains: "padding" },
    config: { axis: { gridColor: "#eee", labelFontSize: 11, titleFontSize: 12 }, legend: { labelFontSize: 11 } },
    data: [
      ...["lines", "points", "bars"].map((name) => ({ name, values: withTooltips(chart, chart[name]) })),
      { name: "bands", values: chart.lines.filter((row) => row.low) },
    ],
    scales: [
      xScale, yScale,
      { name: "colour", type: "ordinal", domain: series, range: colours },
      { name: "shape", type: "ordinal", domain: ["fitted", "held out"], range: ["circle", "diamond"] },
    ],
    axes: [xAxis, yAxis], legends, marks: marksOf(),
  };
}

function showTooltip(_handler, event, _item, text) {
  tooltip.hidden = !text;
  tooltip.textContent = text ?? "";
  tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${event.clientY + 12}px`;
}

async function draw(chart) {
  const figure = add(document.getElementById("charts"), "figure");
  const save = add(figure, "button", "Save SVG");
  add(figure, "h2", chart.title);
  add(figure, "p", chart.note);
  const view = new vega.View(vega.parse(specOf(chart)), { renderer: "svg", container: add(figure, "div") });
  save.onclick = async () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([await view.toSVG()], { type: "image/svg+xml" }));
    link.download = `${chart.title.toLowerCase().replace(/\W+/g, "-")}.svg`;
    link.click();
  };
  await view.tooltip(showTooltip).runAsync();
}

function tabulate({ title, rows }) {
  const details = add(document.getElementById("sections"), "details");
  details.open = rows.length <= 60;
  add(details, "summary", title);
  const table = add(details, "table");
  const header = add(table, "tr");
  for (const column of Object.keys(rows[0])) {
    add(header, "th", column.replaceAll("_", " ")).classList.toggle("number", typeof rows[0][column] === "number");
  }
  for (const row of rows) {
    const line = add(table, "tr");
    for (const value of Object.values(row)) add(line, "td", shown(value)).classList.toggle("number", typeof value === "number");
  }
}

document.title = add(document.querySelector("header"), "h1", page.title).textContent;
for (const note of page.notes) add(document.querySelector("header"), "p", note);
for (const warning of page.warnings) add(document.getElementById("warnings"), "p", warning);
page.sections.forEach(tabulate);
Promise.all(page.charts.map(draw)).then(() => { document.body.dataset.drawn = page.charts.length; });
