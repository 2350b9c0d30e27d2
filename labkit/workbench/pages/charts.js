// Draws a page's charts, and fits labkit's own to the page's width and colour scheme.

const PHONE_PX = 600;
const NARROWEST_PX = 240;
const RESIZE_ENDS_MS = 150;
const SMALLEST_SCALE = 0.85;
const LINE_PX = 14;
const EDGE_PX = 8;
const DARK = {
  "#ffffff": "#0d1117", "#24292f": "#e6edf3", "#000000": "#f0f3f6", "#57606a": "#a2acb7",
  "#d8dee4": "#3d444d", "#eaeef2": "#262c36", "#c8d1da": "#59636e", "#c5ccd3": "#59636e",
  "#0072B2": "#2f8fd6", "#56B4E9": "#a5dcfb",
};
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const ruler = document.createElement("canvas").getContext("2d");

function inTheDark(spec) {
  const {datasets, ...look} = spec;
  const darken = (key, value) => typeof value === "string" && Object.hasOwn(DARK, value) ? DARK[value] : value;
  return {...JSON.parse(JSON.stringify(look), darken), datasets};
}

// Lines of at most `width` pixels, broken between words where that is possible.
function wrapped(text, width, font) {
  ruler.font = font;
  const fits = (line) => ruler.measureText(line.trimEnd()).width <= width;
  const lines = [""];
  for (const word of String(text).split(/(?<= )/)) {
    for (const piece of fits(word) ? [word] : [...word]) {
      if (!fits(lines.at(-1) + piece)) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines.map((line) => line.trimEnd());
}

const distinct = (rows, field) => [...new Set(rows.map((row) => row[field]))];

// Panels go one below another, each under its name and with an axis of its own.
function stackPanels(spec, rows) {
  const facets = [spec.facet.column, spec.facet.row].filter(Boolean);
  for (const row of rows) {
    row.panel_name = facets.map(({field}) => row[field]).join(", ");
    row.panel_place = facets.reduce((place, {field, sort}) => place * sort.length + sort.indexOf(row[field]), 0);
  }
  const header = {labelAnchor: "start", labelPadding: 4, title: null};
  spec.facet = {field: "panel_name", type: "nominal", sort: {op: "min", field: "panel_place"}, header};
  spec.columns = 1;
  spec.resolve = {...spec.resolve, axis: {x: "independent"}};
}

// A row's label goes above its marks, which then have the whole width.
function labelsAbove(spec, panel, rows, wrap) {
  const labelled = panel.layer.map((layer) => layer.encoding).filter((each) => each?.y?.type === "nominal");
  if (!labelled.length) return;
  const labels = distinct(rows, labelled[0].y.field);
  const lines = labels.map(wrap);
  const series = labelled[0].yOffset ? distinct(rows, labelled[0].yOffset.field).length : 1;
  const marksPx = Math.max(10 * series, 16);
  const rowPx = marksPx + LINE_PX * Math.max(...lines.map((each) => each.length)) + 10;
  const padding = 1 - marksPx / rowPx;
  const ownLines = "label_lines[indexof(labels, datum.value)]";
  spec.params = [...spec.params ?? [], {name: "labels", value: labels}, {name: "label_lines", value: lines}];
  panel.height = rowPx * labels.length + 4;
  for (const {y} of labelled) {
    y.scale = {type: "band", paddingInner: padding, paddingOuter: padding / 2 + 0.04, align: 0.93};
    y.axis = {
      labelExpr: ownLines, labelOffset: {expr: `-${marksPx / 2} - ${LINE_PX} * length(${ownLines})`},
      labelLineHeight: LINE_PX, labelAlign: "left", labelBaseline: "top", labelPadding: -3, labelFontSize: 12,
      labelLimit: 0, grid: true, bandPosition: 1, ticks: false, zindex: 1,
    };
  }
}

function fitLegend(spec, encodings, rows, width) {
  ruler.font = `12px ${spec.config.font}`;
  const color = encodings.map((each) => each.color).find((each) => each?.field);
  if (!color) return;
  const names = color.scale?.domain ?? distinct(rows, color.field);
  const widths = names.map((name) => ruler.measureText(name).width + 28);
  const fitsOneRow = widths.reduce((sum, each) => sum + each, 0) <= width;
  const columns = fitsOneRow ? names.length : Math.max(Math.floor(width / Math.max(...widths)), 1);
  Object.assign(spec.config.legend, {columns, labelLimit: width - 20});
  for (const each of encodings) delete each.color?.legend?.columns;
}

// `width` is the whole chart's, and `plotWidth` that of the area within its axes.
function narrowed(original, width, plotWidth) {
  const spec = structuredClone(original);
  const panel = spec.spec ?? spec;
  const rows = spec.datasets[spec.data.name];
  const encodings = panel.layer.map((layer) => layer.encoding ?? {});
  const wrap = (room, font) => (text) => wrapped(text, room, `${font} ${spec.config.font}`);
  spec.title.text = wrap(width - 16, "bold 14px")(spec.title.text);
  spec.title.subtitle = spec.title.subtitle.flatMap(wrap(width - 16, "12px"));
  for (const {x} of encodings) if (x?.title) x.title = wrap(plotWidth, "12px")(x.title);
  if (spec.facet) stackPanels(spec, rows);
  labelsAbove(spec, panel, rows, wrap(plotWidth - 6, "12px"));
  fitLegend(spec, encodings, rows, plotWidth);
  panel.width = plotWidth;
  return spec;
}

const tooltipElement = () => document.getElementById("vg-tooltip-element");

// Vega puts it to one side of the pointer, and on a phone neither side may have room.
function keepTooltipOnScreen() {
  const tooltip = tooltipElement();
  if (!tooltip) return;
  const wanted = parseFloat(tooltip.style.left);
  tooltip.style.left = "0";
  const room = document.documentElement.clientWidth - tooltip.offsetWidth - EDGE_PX;
  tooltip.style.left = `${Math.max(Math.min(wanted, room), EDGE_PX)}px`;
}

// Returns the width that the chart would like.
async function embed(place, spec) {
  place.embedded?.finalize();
  const tooltip = {theme: prefersDark.matches ? "dark" : "light"};
  place.embedded = await vegaEmbed(place, spec, {mode: "vega-lite", actions: false, renderer: "svg", tooltip});
  const {view} = place.embedded;
  // A finger cannot hover.
  view.addEventListener("click", (event, item) => {
    view.tooltip()(null, event, item, item?.tooltip);
    keepTooltipOnScreen();
  });
  return Number(place.querySelector("svg").getAttribute("width"));
}

async function draw(place, given, width) {
  if (!given.usermeta?.labkit) return embed(place, given);
  const spec = prefersDark.matches ? inTheDark(given) : given;
  if (width > PHONE_PX && await embed(place, spec) * SMALLEST_SCALE <= width) return;
  // How much room the axes take is known only once they are drawn.
  const plotWidth = width - 24;
  const excess = await embed(place, narrowed(spec, width, plotWidth)) - width;
  if (excess > 0) await embed(place, narrowed(spec, width, Math.max(plotWidth - excess, width / 2)));
}

function drawCharts(specs) {
  const main = document.querySelector("main");
  let queue = Promise.resolve();
  let drawnFor = "";
  async function drawAll() {
    const wanted = `${main.clientWidth} ${prefersDark.matches}`;
    if (wanted === drawnFor) return;
    drawnFor = wanted;
    main.ariaBusy = "true";
    for (const [number, spec] of specs.entries()) {
      const place = document.getElementById(`chart-${number}`);
      await draw(place, spec, Math.max(place.clientWidth, NARROWEST_PX)).catch(console.error);
      await new Promise((resume) => setTimeout(resume));  // the first is seen before the last is drawn
    }
    main.ariaBusy = "false";
  }
  const redraw = () => { queue = queue.then(drawAll); };
  let resizing;
  addEventListener("resize", () => {
    clearTimeout(resizing);
    resizing = setTimeout(redraw, RESIZE_ENDS_MS);
  });
  addEventListener("scroll", () => tooltipElement()?.classList.remove("visible"));
  prefersDark.addEventListener("change", redraw);
  redraw();
}
