// The view that the page opens on, and all of the page in a file.
/* global isLive, add, addLink, addSection, element, figure, askForAll, addTable, tablesInView, drawBars, drawLegend, drawVersionCharts */
/* global addFlameGraph */
/* exported drawOverview, addFlags, addFlagged, addHours */

const BARS = 12;
const ATTENTION_FLAGS = 4;

function counted(count, noun) {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// A link to a section of this view, which leaves the address as it is.
function addJump(parent, text, id, beforehand) {
  Object.assign(add(parent, "a", "", text), { href: "#" + id }).onclick = (event) => {
    event.preventDefault();
    if (beforehand) beforehand();
    Object.assign(element(id), { tabIndex: -1 }).focus({ preventScroll: true });
    element(id).scrollIntoView();
  };
}

function addUsersOf(parent, text, flag) {
  if (isLive) addLink(parent, "", text, { view: "flag", flag_id: flag.flag_id, flag: flag.flag });
  else addJump(parent, text, "flagged", () => tablesInView.get("flagged")("", { flag_id: flag.flag_id }, flag.flag));
}

function drawTotals(parent) {
  const tiles = Object.assign(add(parent, "dl"), { id: "totals" });
  askForAll(tiles, { name: "totals" }, ([totals]) => askForAll(tiles, { name: "applications" }, (applications) => {
    for (const [name, value] of [
      ["Users", totals.users],
      ["Projects", totals.accounts],
      ["Packages in use", totals.packages],
      ["Launches", applications.reduce((sum, row) => sum + row.launches, 0)],
      ["Core-hours in jobs", totals.core_hours],
    ]) {
      const tile = add(tiles, "div");
      add(tile, "dt", "", name);
      add(tile, "dd", "", figure(value));
    }
  }));
}

function greatest(rows, measure) {
  return rows.filter(measure).sort((a, b) => measure(b) - measure(a)).slice(0, BARS);
}

// `subject` is the column that names a row, and the view that it leads to.
function drawRanking(section, allRows, subject, allMeasures) {
  const choices = add(section, "div", "choices");
  choices.setAttribute("role", "group");
  choices.setAttribute("aria-label", "Measure");
  const measures = allMeasures.filter((measure) => allRows.some((row) => row[measure]));
  let bars = drawBars(section, []);
  for (const measure of measures) {
    const button = add(choices, "button", "", measure.replace("_", "-"));
    button.onclick = () => {
      for (const other of choices.children) other.setAttribute("aria-pressed", other === button);
      const rows = greatest(allRows, (row) => row[measure]);
      bars.remove();
      bars = drawBars(section, rows.map((row) => ({
        name: row[subject],
        target: { view: subject, [subject]: row[subject] },
        label: figure(row[measure]),
        parts: [[row[measure] / rows[0][measure], row[subject] === "not recognised" ? "var(--faint)" : "var(--main)"]],
      })));
    };
  }
  if (measures.length) choices.firstChild.click();
}

function drawFlagsInUse(list, flags) {
  for (const flag of flags.slice(0, ATTENTION_FLAGS)) {
    const item = add(list, "li");
    add(item, "span", flag.status, flag.status);
    item.append(` ${flag.flag}: `);
    addUsersOf(item, counted(flag.users, "user"), flag);
  }
  if (flags.length > ATTENTION_FLAGS) addJump(add(list, "li"), counted(flags.length - ATTENTION_FLAGS, "more flag") + " in use", "flags");
  if (!flags.length) add(list, "li", "empty", "Nothing that is flagged was used.");
}

function drawAttention(section) {
  const lists = [0, 1, 2, 3].map(() => add(section, "ul"));
  askForAll(lists[0], { name: "flags" }, (flags) => drawFlagsInUse(lists[0], flags));
  askForAll(lists[1], { name: "coverage" }, (rows) => {
    const nodes = rows.filter((row) => row.finding === "silent node").length;
    const days = rows.filter((row) => row.finding === "silent days").reduce((sum, row) => sum + row.amount, 0);
    if (nodes) addJump(add(lists[1], "li"), counted(nodes, "node") + " silent for a week or more", "coverage");
    if (days) addJump(add(lists[1], "li"), counted(days, "day") + " without a record from a cluster", "coverage");
  });
  askForAll(lists[2], { name: "unused", count: 1 }, (rows, answer) => {
    const text = (answer.is_cut ? "over " : "") + counted(answer.total, "candidate") + " for removal";
    if (answer.total) addJump(add(lists[2], "li"), text, "unused");
  });
  askForAll(lists[3], { name: "crashed_programs" }, (rows) => {
    const crashes = rows.reduce((sum, row) => sum + row.crashes, 0);
    if (crashes) addJump(add(lists[3], "li"), `${figure(crashes)} of the launches crashed`, "crashed_programs");
  });
}

function drawLinkage(section, packages) {
  const launches = (row) => row.static_launches + row.dynamic_launches;
  const share = (row) => row.static_launches / launches(row);
  const linked = packages.filter((row) => row.links || row.static_launches);
  const rows = greatest(linked.length ? linked : packages, launches).sort((a, b) => share(b) - share(a));
  drawLegend(section, [["static", "var(--other)"], ["dynamic", "var(--main)"]]);
  drawBars(section, rows.map((row) => ({
    name: row.package,
    target: { view: "package", package: row.package },
    label: `${figure(row.static_launches)} of ${figure(launches(row))} static`,
    parts: [[share(row), "var(--other)"], [1 - share(row), "var(--main)"]],
  })));
}

function drawCharts(parent) {
  const pair = add(parent, "div", "pair");
  const top = addSection(pair, "top", "Most used packages",
    "Over all versions, without the operating system's basics and the runtimes of compilers and MPI.");
  const linkage = addSection(pair, "linkage", "Static against dynamic",
    "Shares of launches. An upgrade reaches a static program only when that is linked again.");
  askForAll(top, { name: "top" }, (rows) => {
    drawRanking(top, rows, "package", ["users", "core_hours", "jobs", "launches", "links"]);
    drawLinkage(linkage, rows);
  });
  const adoption = addSection(parent, "adoption", "Adoption of versions",
    "Each version's share of a month's launches, for the packages whose use is the most divided.");
  askForAll(adoption, { name: "adoption" }, (rows) => drawVersionCharts(adoption, rows, "No package was run in more than one version."));
}

function addFlags(parent, request) {
  addTable(parent, {
    request,
    id: "flags", title: "Flagged software still in use", empty: "Nothing that is flagged was used.",
    remark: "What the staff or an advisory have marked as faulty or deprecated. Programs that were linked again since do not count.",
    columns: "flag status users binaries relinks last_used_at note",
    drawCell(cell, column, row) {
      if (column === "flag") addUsersOf(cell, row.flag, row);
      return column === "flag";
    },
  });
}

function addFlagged(parent, request) {
  addTable(parent, {
    request,
    id: "flagged", title: "Who uses flagged software", empty: "Nobody.",
    remark: "One row for each user, program and flagged file.",
    columns: "flag status username executable found_as is_certain relink last_used_at",
  });
}

function addHours(parent, filters) {
  addTable(parent, {
    id: "hours", title: "Where the hours go", empty: "No run was sampled. That needs libcensus profile on the nodes.", request: { filters },
    remark: "The CPU time of the runs that were sampled. [idle] is the time of cores that jobs held and did not use.",
    columns: "name version percent cpu_hours samples percent_of_held remark",
  });
}

function drawOverview(parent) {
  drawTotals(parent);
  const pair = add(parent, "div", "pair");
  const ranking = addSection(pair, "ranking", "Applications", "Each run counts for one.");
  askForAll(ranking, { name: "applications" }, (rows) => drawRanking(ranking, rows, "application", ["core_hours", "launches", "jobs", "users"]));
  drawAttention(addSection(pair, "attention", "What needs attention"));
  drawCharts(parent);
  addHours(parent);
  addFlags(parent);
  addFlagged(parent);
  addTable(parent, {
    id: "crashed_programs", title: "Crashes", empty: "None is known.", remark: "Of the launches whose end is known.",
    columns: "name percent_crashed crashes launches users function library last_crash_at",
  });
  addTable(parent, {
    id: "unused", title: "Candidates for removal",
    remark: "Installed, and neither linked nor run in the period. Scripts fail without a module that they still load, and the use of headers cannot be seen.",
    empty: "None. What is installed is known from libcensus catalog scan and lmod, and only to those who see everyone's use.",
    columns: "package version module_loads seen_by last_used_at prefix",
  });
  addTable(parent, {
    id: "hardware", title: "What the hours ask of the machine", empty: "No run was sampled.", columns: "aspect value percent hours samples basis",
  });
  addTable(parent, {
    id: "applications", title: "Every application", empty: "None yet.",
    columns: "application field core_hours percent_of_core_hours users jobs launches evidence",
  });
  addTable(parent, {
    id: "packages", title: "Every package", empty: "None yet.",
    columns: "package version origin users jobs launches core_hours links last_used_at",
  });
  addTable(parent, {
    id: "executables", title: "Every executable", empty: "None yet.", remark: "A search for a user finds all that they ran or linked.",
    columns: "executable script package users jobs launches core_hours linked_by last_run_at",
  });
  addTable(parent, {
    id: "coverage", title: "How far to trust this", remark: "What was not observed is missing above.", empty: "Nothing was observed.",
    columns: "cluster finding host amount out_of percent first_day last_day",
  });
  addFlameGraph(parent);
}
