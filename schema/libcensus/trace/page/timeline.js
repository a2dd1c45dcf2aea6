// The timeline and the profile of a trace. reader/timeline.c says what its rows and cells are.
/* global data, add, addSection, element, figure, drawLegend */

const COLOURS = ["#1f64b0", "#e08a1e", "#4c9f70", "#c8453c", "#8e6bbf", "#6fb1e4", "#d9c231", "#8c5a3c", "#e58fc0", "#2aa6a6"];
const OTHER_COLOUR = "#a9b1bc";
const MARK_COLOUR = "#ff2d55";
const PICTURE_HEIGHT = 480;
const FEWEST_BINS = 8;
const FIRST_FUNCTIONS = 50;
const { bins, bin_seconds: binSeconds, stride } = data.timeline;
const rows = shownRows();
const profile = [...data.functions].sort((a, b) => b.exclusive_seconds - a.exclusive_seconds);
const colours = new Map(profile.filter((row) => row.exclusive_seconds).slice(0, COLOURS.length).map((row, index) => [row.function, COLOURS[index]]));
const rowHeight = Math.max(16, Math.min(64, Math.floor(PICTURE_HEIGHT / rows.length)));

// Each process's threads stand together. One with nothing to show has no row.
function shownRows() {
  const processes = [...new Set(data.timeline.rows.map((row) => row.process))];
  return data.timeline.rows
    .filter((row) => row.cells.length || row.marks.length)
    .sort((a, b) => processes.indexOf(a.process) - processes.indexOf(b.process));
}

function nameOf(number) {
  return number ? data.defined[number - 1] : "others";
}

function colourOf(number) {
  return (number && colours.get(nameOf(number))) || OTHER_COLOUR;
}

function titleOf(row) {
  return data.locations > data.processes ? `${row.process}, ${row.thread}` : row.process || row.thread;
}

function timeOf(bin) {
  return (bin * binSeconds).toFixed(Math.min(9, Math.max(0, Math.ceil(-Math.log10(binSeconds))))) + " s";
}

// Pairs of a function and its share of these bins, in the order of the functions' numbers.
function sharesIn(row, first, end) {
  const shares = new Map();
  for (const cell of row.cells.slice(first, end))
    for (let i = 0; i < cell.length; i += 2)
      shares.set(cell[i], (shares.get(cell[i]) || 0) + cell[i + 1] / 100 / (end - first));
  return [...shares].sort((a, b) => a[0] - b[0]);
}

// The bins that a column of the picture sums.
function binsAt(shown, column, columns) {
  const size = shown.end - shown.first;
  const first = shown.first + Math.floor(size * column / columns);
  return [first, Math.max(first + 1, shown.first + Math.floor(size * (column + 1) / columns))];
}

function paintRow(canvas, shown, row, top) {
  const pen = canvas.getContext("2d");
  const bottom = top + rowHeight - 2;
  for (let column = 0; column < canvas.width; column++) {
    let y = bottom;
    for (const [number, share] of sharesIn(row, ...binsAt(shown, column, canvas.width))) {
      const height = Math.min(y - top, share * (bottom - top));
      y -= height;
      pen.fillStyle = colourOf(number);
      pen.fillRect(column, y, 1, height);
    }
  }
  pen.fillStyle = MARK_COLOUR;
  for (const mark of row.marks) {
    const share = (mark.seconds / binSeconds - shown.first) / (shown.end - shown.first);
    if (share >= 0 && share <= 1) pen.fillRect(Math.min(share * canvas.width, canvas.width - 3), top, 3, bottom - top);
  }
}

function describePoint(shown, canvas, event) {
  const row = rows[Math.floor(event.offsetY / rowHeight)];
  if (!row) return "";
  const [first, end] = binsAt(shown, event.offsetX, canvas.width);
  const parts = sharesIn(row, first, end).sort((a, b) => b[1] - a[1]).map(([number, share]) => `${nameOf(number)} ${figure(100 * share)}%`);
  return `${titleOf(row)}, ${timeOf(first)} to ${timeOf(end)}: ${parts.join(", ") || "in nothing that was recorded"}`;
}

function drawTimeline(parent) {
  const choice = stride > 1 ? ` It shows one thread in ${stride}; the profile has all.` : "";
  const section = addSection(parent, "timeline", "Timeline",
    `Each function's share of the time, summed in steps of ${figure(binSeconds * 1e3)} ms. Drag across it to zoom in.${choice}`);
  drawLegend(section, [...colours, ["others", OTHER_COLOUR]]);
  const picture = add(section, "div", "picture");
  const names = add(picture, "div", "names");
  for (const row of rows) add(names, "div", "", titleOf(row)).style.cssText = `height: ${rowHeight}px; line-height: ${rowHeight}px`;
  const canvas = add(picture, "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", "The timeline. The profile below gives its sums.");
  const axis = add(picture, "div", "axis");
  const whole = add(section, "button", "", "Show all");
  const pointed = Object.assign(add(section, "p"), { id: "pointed" });
  let shown;
  let pressedAt = null;

  function show(first, end) {
    shown = { first, end };
    canvas.style.height = rows.length * rowHeight + "px";
    Object.assign(canvas, { width: canvas.clientWidth, height: rows.length * rowHeight });
    rows.forEach((row, index) => paintRow(canvas, shown, row, index * rowHeight));
    axis.textContent = "";
    for (const share of [0, 0.5, 1]) add(axis, "span", "", timeOf(first + share * (end - first)));
    whole.hidden = end - first === bins;
  }

  function zoom(from, to) {
    const [first] = binsAt(shown, Math.max(0, Math.min(from, to)), canvas.width);
    const [, end] = binsAt(shown, Math.min(canvas.width - 1, Math.max(from, to)), canvas.width);
    show(first, Math.min(bins, Math.max(end, first + FEWEST_BINS)));
  }

  canvas.onpointerdown = (event) => {
    pressedAt = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = (event) => {
    if (pressedAt !== null && Math.abs(event.offsetX - pressedAt) > 3) zoom(pressedAt, event.offsetX);
    pressedAt = null;
  };
  canvas.onpointermove = (event) => {
    pointed.textContent = describePoint(shown, canvas, event);
  };
  whole.onclick = () => show(0, bins);
  window.onresize = () => show(shown.first, shown.end);
  show(0, bins);
}

function drawMarks(parent) {
  const marks = rows.flatMap((row) => row.marks.map((mark) => ({ ...mark, row }))).sort((a, b) => a.seconds - b.seconds);
  if (!marks.length) return;
  const list = add(addSection(parent, "marks", "Marks", "The timeline has a red line at each."), "ul");
  for (const mark of marks.slice(0, FIRST_FUNCTIONS)) add(list, "li", "", `${mark.seconds.toFixed(6)} s, ${titleOf(mark.row)}: ${nameOf(mark.function)}`);
  if (marks.length > FIRST_FUNCTIONS) add(list, "li", "", "and more, which the profile counts");
}

function drawProfile(parent) {
  const section = addSection(parent, "profile", "Profile", "Summed over all threads.");
  const table = add(section, "table");
  const heading = add(table, "tr");
  add(heading, "th", "", "function");
  for (const name of ["calls", "seconds", "own seconds"]) add(heading, "th", "number", name);
  add(heading, "th");

  function addLine(row) {
    const line = add(table, "tr");
    add(line, "td", "", row.function);
    for (const value of [row.calls, row.inclusive_seconds, row.exclusive_seconds]) add(line, "td", "number", figure(value));
    const width = 100 * row.exclusive_seconds / (profile[0].exclusive_seconds || 1) + "%";
    Object.assign(add(add(add(line, "td"), "div", "bar"), "span").style, { width, background: colours.get(row.function) || OTHER_COLOUR });
  }

  profile.slice(0, FIRST_FUNCTIONS).forEach(addLine);
  const more = add(section, "button", "more", `Show all ${figure(profile.length)}`);
  more.hidden = profile.length <= FIRST_FUNCTIONS;
  more.onclick = () => {
    profile.slice(FIRST_FUNCTIONS).forEach(addLine);
    more.hidden = true;
  };
}

function drawTotals(parent) {
  const totals = Object.assign(add(parent, "dl"), { id: "totals" });
  for (const [name, value] of [["seconds", data.seconds], ["processes", data.processes], ["threads", data.locations], ["events", data.events]]) {
    const total = add(totals, "div");
    add(total, "dt", "", name);
    add(total, "dd", "", figure(value));
  }
}

document.title = element("title").textContent = data.program ? "Trace of " + data.program.replace(/.*\//, "") : "Trace";
element("subject").textContent = [data.path, data.description].filter(Boolean).join(" · ");
drawTotals(element("view"));
drawTimeline(element("view"));
drawMarks(element("view"));
drawProfile(element("view"));
