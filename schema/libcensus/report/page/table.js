// A table that can be searched, sorted and saved, and that gets its rows a part at a time.
/* global isLive, add, addLink, addSection, figure, labelOf, shownText, place, ask, csvAddress */
/* exported addTable, targetOf, tablesInView */

const FIRST_ROWS = 10;
const MORE_ROWS = 100;
const LONG_TEXT = 20;
const tablesInView = new Map(); // by id, the function that searches or narrows each

// The view that a cell leads to. From a package or application, a user's view keeps to that.
function targetOf(column, row) {
  const value = row[column];
  const here = place();
  if (column === "application") return { view: "application", application: value };
  if (column === "package") return value.includes(", ") ? null : { view: "package", package: value };
  if (column === "version") return row.package && !value.includes(", ") ? { view: "package", package: `${row.package}/${value}` } : null;
  if (column === "username") return { view: "user", username: value, package: here.package, application: here.application };
  if (column === "job_id") return { view: "job", job_id: value, username: row.username, job_cluster: row.cluster };
  if (column === "name" && row.kind === "package" && row.package) return { view: "package", package: value };
  if (column === "name" && row.kind === "application") return { view: "application", application: value };
  if (column === "executable" || column === "script" || (column === "name" && (row.kind === "binary" || row.kind === "program")))
    return { view: "program", program: value, username: here.view === "user" ? here.username : null };
  return null;
}

function classOf(column, value) {
  if (typeof value === "number") return column === "module_loads" && value ? "number warns" : "number";
  if (/_(at|day)$/.test(column)) return "date";
  if (column === "status" && value === "faulty") return "faulty";
  if (column === "seen_by" && /headers|nothing/.test(value)) return "warns";
  return value && value.length > LONG_TEXT ? "long" : "";
}

function addRow(body, columns, row, drawCell) {
  const line = add(body, "tr");
  for (const column of columns) {
    const cell = add(line, "td", classOf(column, row[column]));
    cell.dataset.name = labelOf(column);
    const text = shownText(column, row[column]);
    if (text && !(drawCell && drawCell(cell, column, row)))
      addLink(cell, "", text, row[column] === null ? null : targetOf(column, row));
  }
  return line;
}

function describeCount(shown, answer, request, subject) {
  const ofAll = request.words ? ` that hold “${request.words}”, out of ${figure(answer.total)}` : "";
  return `Showing ${figure(shown)} of ${figure(answer.found)} row${answer.found === 1 ? "" : "s"}${subject}${ofAll}.` +
    (answer.is_cut ? " The list is cut: it holds only its first rows, and libcensus report gives all." : "");
}

// `table` has an id, title, remark, columns, a text for when it is empty, and the request without its part and order.
function addTable(parent, table) {
  const section = addSection(parent, table.id, table.title, table.remark);
  const columns = table.columns.split(" ");
  const request = { name: table.id, ...table.request };
  const tools = add(section, "div", "tools");
  const search = Object.assign(add(tools, "input"), { type: "search", placeholder: "Search", value: request.words || "" });
  search.setAttribute("aria-label", "Search in: " + table.title);
  const count = add(tools, "span", "count state", "Loading…");
  count.setAttribute("aria-live", "polite");
  const widen = Object.assign(add(tools, "button", "more", "Show all"), { hidden: true });
  const csv = Object.assign(add(tools, "a", "", "CSV"), { href: "#", download: table.id + ".csv" });
  const grid = add(section, "table", "rows");
  const heading = add(add(grid, "thead"), "tr");
  const body = add(grid, "tbody");
  const more = Object.assign(add(section, "button", "more", "Show more"), { hidden: true });
  let subject = "";
  let latest = 0;

  function draw(answer, offset) {
    if (!offset) body.textContent = "";
    const lines = answer.rows.map((row) => addRow(body, columns, row, table.drawCell));
    columns.forEach((column, index) => {
      if (answer.rows.some((row) => typeof row[column] === "number")) heading.children[index].className = "number";
    });
    const isEmpty = !answer.total && !subject;
    count.className = isEmpty ? "empty" : "count";
    count.textContent = isEmpty ? table.empty : describeCount(body.children.length, answer, request, subject);
    search.hidden = csv.hidden = grid.hidden = isEmpty;
    Object.assign(more, { hidden: body.children.length >= answer.found, textContent: "Show more" });
    if (offset && lines.length) Object.assign(lines[0], { tabIndex: -1 }).focus();
  }

  function load(offset) {
    const number = ++latest;
    if (isLive) csv.href = csvAddress(request);
    ask({ ...request, offset, count: offset ? MORE_ROWS : table.rows || FIRST_ROWS },
      (answer) => number === latest && draw(answer, offset),
      (error) => number === latest && fail(error));
  }

  function fail(error) {
    body.textContent = "";
    Object.assign(count, { className: "faulty", textContent: "This could not be read: " + error.message });
    Object.assign(more, { hidden: false, textContent: "Try again" });
  }

  function narrow(words, is, itsSubject) {
    request.words = search.value = words;
    request.is = is || (table.request || {}).is;
    subject = itsSubject ? " for " + itsSubject : "";
    widen.hidden = !is;
    load(0);
  }

  for (const column of columns) {
    const cell = add(heading, "th");
    add(cell, "button", "", labelOf(column)).onclick = () => {
      const before = cell.getAttribute("aria-sort");
      request.sort = column;
      request.descending = before ? before === "ascending" : cell.className === "number";
      for (const other of heading.children) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", request.descending ? "descending" : "ascending");
      load(0);
    };
  }
  search.oninput = () => {
    request.words = search.value;
    load(0);
  };
  widen.onclick = () => {
    narrow("");
    search.focus();
  };
  more.onclick = () => load(body.children.length);
  csv.onclick = () => {
    csv.href = csvAddress(request);
  };
  tablesInView.set(table.id, narrow);
  load(0);
  return section;
}
