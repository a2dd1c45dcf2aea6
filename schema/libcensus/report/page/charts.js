// Bars, and the shares of versions month by month. Each chart also gives its figures as text.
/* global collator, add, addLink, figure */
/* exported drawBars, drawLegend, drawVersionCharts */

const MONTHS_MAX = 36;
const VERSION_COLOURS = ["#1f64b0", "#6fb1e4", "#e08a1e", "#8e6bbf", "#4c9f70"]; // from the newest
const OLDER_COLOUR = "#a9b1bc";

// Each row has a name, perhaps a target, a label, and parts of a share and a colour.
function drawBars(parent, rows) {
  const bars = add(parent, "div", rows.length ? "bars" : "empty", rows.length ? "" : "Nothing is known yet.");
  for (const row of rows) {
    addLink(bars, "name", row.name, row.target);
    const bar = add(bars, "div", "bar");
    for (const [share, background] of row.parts)
      Object.assign(add(bar, "span").style, { width: 100 * share + "%", background });
    add(bars, "span", "number", row.label);
  }
  return bars;
}

function drawLegend(parent, entries) {
  const legend = add(parent, "div", "legend");
  for (const [name, colour, target] of entries) {
    const entry = add(legend, "span");
    add(entry, "i").style.background = colour;
    if (target) addLink(entry, "version", name, target);
    else entry.append(name);
  }
}

// Every month up to the last one that has data, so that a gap shows as one.
function monthsOf(rows) {
  const known = rows.map((row) => row.month).sort();
  const months = [];
  for (const date = new Date(known[known.length - 1]); months.length < MONTHS_MAX;) {
    const month = date.toISOString().slice(0, 10);
    if (month < known[0]) break;
    months.unshift(month);
    date.setUTCMonth(date.getUTCMonth() - 1);
  }
  return months;
}

function drawFigures(parent, rows) {
  const details = add(parent, "details");
  add(details, "summary", "", "Figures");
  const table = add(details, "table");
  const heading = add(table, "tr");
  for (const name of ["month", "version", "launches"]) add(heading, "th", name === "launches" ? "number" : "", name);
  for (const row of rows) {
    const line = add(table, "tr");
    add(line, "td", "", row.month.slice(0, 7));
    add(line, "td", "", row.version);
    add(line, "td", "number", figure(row.launches));
  }
}

function drawVersions(parent, name, rows, months) {
  const versions = [...new Set(rows.map((row) => row.version))].sort(collator.compare).reverse();
  const colourOf = (version) => VERSION_COLOURS[versions.indexOf(version)] || OLDER_COLOUR;
  const targetOf = (version) => name && version !== "unknown" ? { view: "package", package: `${name}/${version}` } : null;
  addLink(add(parent, "h3"), "", name || "In no package", name && { view: "package", package: name });
  const chart = add(parent, "div", "months");
  const most = Math.max(...rows.map((row) => row.launches));
  for (const month of months) {
    const column = add(chart, "div");
    const parts = rows.filter((row) => row.month === month);
    const total = versions.length === 1 ? most : parts.reduce((sum, part) => sum + part.launches, 0);
    for (const part of parts) {
      const block = add(column, "span");
      block.title = `${month.slice(0, 7)}, ${part.version}: ${figure(part.launches)} launches`;
      Object.assign(block.style, { height: 100 * part.launches / total + "%", background: colourOf(part.version) });
    }
  }
  const axis = add(parent, "div", "axis");
  for (const month of new Set([months[0], months[months.length - 1]])) add(axis, "span", "", month.slice(0, 7));
  const named = versions.slice(0, VERSION_COLOURS.length).map((version) => [version, colourOf(version), targetOf(version)]);
  drawLegend(parent, versions.length > named.length ? [...named, ["older", OLDER_COLOUR]] : named);
  drawFigures(parent, rows);
}

// One chart for each package. The rows have a package, version, month and launches.
function drawVersionCharts(parent, allRows, whenEmpty) {
  const rows = allRows.filter((row) => row.launches).map((row) => ({ ...row, version: row.version || "unknown" }));
  if (!rows.length) {
    add(parent, "div", "empty", whenEmpty);
    return;
  }
  rows.sort((a, b) => collator.compare(a.month, b.month) || collator.compare(b.version, a.version));
  const charts = add(parent, "div", "charts");
  const months = monthsOf(rows);
  for (const name of [...new Set(rows.map((row) => row.package))].sort(collator.compare))
    drawVersions(add(charts, "div"), name, rows.filter((row) => row.package === name), months);
}
