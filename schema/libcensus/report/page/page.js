// Draws the page from its data. Whatever comes from the data is set as text, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const BARS = 12;
const FIRST_ROWS = 10;
const MORE_ROWS = 200;
const MONTHS_MAX = 36;
const VERSION_COLOURS = ["#1f64b0", "#6fb1e4", "#e08a1e", "#8e6bbf", "#4c9f70"]; // from the newest
const OLDER_COLOUR = "#a9b1bc";
const collator = new Intl.Collator("en", { numeric: true });

function add(parent, tag, className, text) {
  const child = parent.appendChild(document.createElement(tag));
  if (className) child.className = className;
  if (text !== undefined) child.textContent = text;
  return child;
}

function figure(value, notation) {
  if (value === null) return "unknown";
  return value.toLocaleString("en", { notation, maximumFractionDigits: value < 100 || notation ? 1 : 0 });
}

function section(id) {
  return document.getElementById(id);
}

function drawHeader() {
  const observed = data.coverage.filter((row) => row.finding === "days observed");
  const days = observed.flatMap((row) => [row.first_day, row.last_day]).sort();
  const filters = Object.entries(data.filters).map(
    ([name, value]) => name.replace("_", " ") + (value === "on" ? "" : " " + value));
  const clusters = observed.map((row) => row.cluster).join(", ");
  section("sample").hidden = !data.is_sample;
  section("period").textContent = [
    days.length ? `${days[0]} to ${days[days.length - 1]}, on ${clusters}.` : "",
    filters.length ? `Filters: ${filters.join("; ")}.` : "",
    data.is_anonymous ? "Users and private paths have pseudonyms." : "",
    `Made on ${data.made_at.slice(0, 10)}.`,
  ].join(" ");

  const totals = data.totals[0];
  const launches = data.coverage.filter((row) => row.finding === "launches without link provenance");
  for (const [name, value] of [
    ["Users", totals.users],
    ["Projects", totals.accounts],
    ["Packages in use", totals.packages],
    ["Launches", launches.reduce((sum, row) => sum + row.out_of, 0)],
    ["Core-hours in jobs", totals.core_hours],
  ]) {
    const tile = add(section("totals"), "div");
    add(tile, "dt", "", name);
    add(tile, "dd", "", figure(value, value >= 1e6 ? "compact" : undefined));
  }
}

// Each row has a name, a label, and parts of a share and a colour.
function drawBars(parent, rows) {
  const bars = add(parent, "div", rows.length ? "bars" : "empty", rows.length ? "" : "Nothing is known yet.");
  for (const row of rows) {
    add(bars, "span", "name", row.name).title = row.name;
    const bar = add(bars, "div", "bar");
    for (const [share, background] of row.parts)
      Object.assign(add(bar, "span").style, { width: 100 * share + "%", background });
    add(bars, "span", "number", row.label);
  }
  return bars;
}

function drawLegend(parent, entries) {
  const legend = add(parent, "div", "legend");
  for (const [name, colour] of entries) {
    const entry = add(legend, "span");
    add(entry, "i").style.background = colour;
    entry.append(name);
  }
}

function greatest(rows, measure) {
  return rows.filter(measure).sort((a, b) => measure(b) - measure(a)).slice(0, BARS);
}

function drawTop() {
  const choices = section("top").querySelector(".choices");
  const measures = ["users", "core_hours", "jobs", "launches", "links"].filter(
    (measure) => data.top.some((row) => row[measure]));
  let bars = drawBars(section("top"), []);
  for (const measure of measures) {
    const button = add(choices, "button", "", measure.replace("_", "-"));
    button.onclick = () => {
      for (const other of choices.children) other.setAttribute("aria-pressed", other === button);
      const rows = greatest(data.top, (row) => row[measure]);
      bars.remove();
      bars = drawBars(section("top"), rows.map((row) => ({
        name: row.package,
        label: figure(row[measure], row[measure] >= 1e5 ? "compact" : undefined),
        parts: [[row[measure] / rows[0][measure], "var(--main)"]],
      })));
    };
  }
  if (measures.length) choices.firstChild.click();
}

function drawLinkage() {
  const launches = (row) => row.static_launches + row.dynamic_launches;
  const share = (row) => row.static_launches / launches(row);
  const linked = data.top.filter((row) => row.links || row.static_launches);
  const rows = greatest(linked.length ? linked : data.top, launches).sort((a, b) => share(b) - share(a));
  drawLegend(section("linkage"), [["static", "var(--other)"], ["dynamic", "var(--main)"]]);
  drawBars(section("linkage"), rows.map((row) => ({
    name: row.package,
    label: `${Math.round(100 * share(row))}% static`,
    parts: [[share(row), "var(--other)"], [1 - share(row), "var(--main)"]],
  })));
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

function drawVersions(parent, rows, months) {
  const versions = [...new Set(rows.map((row) => row.version))].sort(collator.compare).reverse();
  const colourOf = (version) => VERSION_COLOURS[versions.indexOf(version)] || OLDER_COLOUR;
  add(parent, "h3", "", rows[0].package);
  const chart = add(parent, "div", "months");
  for (const month of months) {
    const column = add(chart, "div");
    const parts = rows.filter((row) => row.month === month && row.launches)
      .sort((a, b) => collator.compare(b.version, a.version));
    const total = parts.reduce((sum, part) => sum + part.launches, 0);
    for (const part of parts) {
      const block = add(column, "span");
      block.title = `${month.slice(0, 7)}, ${part.version}: ${figure(part.launches)} launches`;
      Object.assign(block.style, { height: 100 * part.launches / total + "%", background: colourOf(part.version) });
    }
  }
  const axis = add(parent, "div", "axis");
  for (const month of new Set([months[0], months[months.length - 1]])) add(axis, "span", "", month.slice(0, 7));
  const named = versions.slice(0, VERSION_COLOURS.length).map((version) => [version, colourOf(version)]);
  drawLegend(parent, versions.length > named.length ? [...named, ["older", OLDER_COLOUR]] : named);
}

function drawAdoption() {
  if (!data.adoption.length) {
    add(section("adoption"), "div", "empty", "No package was run in more than one version.");
    return;
  }
  const charts = add(section("adoption"), "div", "charts");
  const months = monthsOf(data.adoption);
  for (const name of new Set(data.adoption.map((row) => row.package)))
    drawVersions(add(charts, "div"), data.adoption.filter((row) => row.package === name), months);
}

function drawCell(line, column, value) {
  if (value === null) add(line, "td");
  else if (typeof value === "number") add(line, "td", "number", figure(value));
  else if (/_(at|day)$/.test(column)) add(line, "td", "date", value.slice(0, 10));
  else add(line, "td", column === "status" && value === "faulty" ? value : "", value);
}

function compare(a, b) {
  if (a === null || b === null) return (a !== null) - (b !== null);
  return typeof a === "number" ? a - b : collator.compare(a, b);
}

function drawTable(id, columnNames, whenEmpty) {
  const parent = section(id);
  const columns = columnNames.split(" ");
  const rows = data[id].slice(0, data.limit);
  if (!rows.length) {
    add(parent, "div", "empty", whenEmpty);
    return;
  }
  const search = Object.assign(add(parent, "input"), { type: "search", placeholder: "Search" });
  search.setAttribute("aria-label", "Search in: " + parent.firstElementChild.textContent);
  search.hidden = rows.length <= FIRST_ROWS && id !== "packages" && id !== "executables";
  const count = add(parent, "span", "count");
  const table = add(add(parent, "div", "scroller"), "table");
  const heading = add(add(table, "thead"), "tr");
  const body = add(table, "tbody");
  const more = add(parent, "button", "more", "Show more");
  let shown = FIRST_ROWS;

  function fill() {
    const words = search.value.toLowerCase().split(/\s+/);
    const matching = rows.filter((row) => {
      const text = columns.map((column) => row[column]).join("/").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    body.textContent = "";
    for (const row of matching.slice(0, shown)) {
      const line = add(body, "tr");
      for (const column of columns) drawCell(line, column, row[column]);
    }
    more.hidden = matching.length <= shown;
    count.hidden = search.hidden;
    count.textContent = `${figure(matching.length)} of ${figure(rows.length)} rows.` + (data[id].length > data.limit
      ? ` This page holds only the first ${figure(data.limit)}; libcensus report ${id} gives all.` : "");
  }

  for (const column of columns) {
    const isNumber = rows.some((row) => typeof row[column] === "number");
    const cell = add(heading, "th", isNumber ? "number" : "");
    add(cell, "button", "", column.replace(/_at$/, "").replace("core_", "core-").replace(/_/g, " ")).onclick = () => {
      const before = cell.getAttribute("aria-sort");
      const descends = before ? before === "ascending" : isNumber;
      for (const other of heading.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", descends ? "descending" : "ascending");
      rows.sort((a, b) => (descends ? -1 : 1) * compare(a[column], b[column]));
      fill();
    };
  }
  search.oninput = fill;
  more.onclick = () => {
    shown += MORE_ROWS;
    fill();
  };
  fill();
}

drawHeader();
drawTop();
drawLinkage();
drawAdoption();
drawTable("flags", "flag status users binaries relinks last_used_at note", "Nothing that is flagged was used.");
drawTable("unused", "package version prefix last_used_at module_loads seen_by",
  "None. What is installed is known from libcensus catalog scan and lmod.");
drawTable("packages", "package version origin users jobs launches core_hours links last_used_at", "None yet.");
drawTable("executables", "executable script package users jobs launches core_hours linked_by last_run_at", "None yet.");
drawTable("flagged", "flag username executable found_as version relink last_used_at", "Nobody.");
drawTable("coverage", "cluster finding host amount out_of percent first_day last_day", "Nothing was observed.");
