// The views of the live page beyond the overview. Each has a title, and draws itself from the address.
/* global data, add, addLink, addSection, addressOf, labelOf, shownText, ask, askForAll, addTable, targetOf, drawVersionCharts */
/* global figure, addFlags, addFlagged, addHours */
/* exported DETAILS */

const USE = "launches core_hours";
const WHOLE_TIME = { since: null, until: null };

function addVersions(parent, request, whenEmpty) {
  const section = addSection(parent, "versions", "Versions over time", "Each version's share of a month's launches; for a single version, its launches.");
  askForAll(section, request, (rows) => drawVersionCharts(section, rows, whenEmpty));
}

function addPrograms(parent, filters) {
  addTable(parent, {
    id: "programs", title: "Binaries", empty: "None was run in this period.", request: { filters },
    columns: `executable script users jobs ${USE} last_run_at`,
  });
}

function addJobs(parent, filters) {
  const section = addTable(parent, {
    id: "jobs", title: "Jobs", empty: "None in this period, among those that are still kept.", request: { filters },
    columns: "job_id username started_at executable script nodes core_hours outcome",
  });
  ask({ name: "jobs_note", filters }, ({ rows }) => {
    if (rows.length) add(section, "p", "", rows[0].remark.replace(/^j/, "J").replace("--since", "a first day above") + ".");
  }, () => {}); // the table itself tells of an error
}

function drawApplication(parent, { application }) {
  const partOf = (kind) => ({ name: "application_use", is: { application, kind } });
  addVersions(parent, partOf("version"), "Its programs have no version of their own, as when they are scripts.");
  addHours(parent, { application });
  addTable(parent, {
    id: "users", title: "Users", empty: "Nobody ran it in this period.", request: partOf("user"), columns: `username ${USE} last_run_at`,
  });
  addTable(parent, {
    id: "programs", title: "Binaries", empty: "None was run in this period.", request: partOf("program"),
    columns: `executable script users ${USE} last_run_at`,
  });
}

function drawPackage(parent, here) {
  const filters = { package: here.package };
  addVersions(parent, { name: "versions", filters }, "It was not run in this period.");
  addTable(parent, {
    id: "users", title: "Users", remark: "One row for each user and version.", empty: "No use is known in this period.", request: { filters },
    columns: `username version jobs ${USE} links last_used_at`,
  });
  addPrograms(parent, filters);
  addTable(parent, {
    id: "crashes", title: "Crashes", empty: "None is known.", request: { filters, is: { kind: "package" } },
    remark: "Of the launches whose end is known. A package shares in the crashes of all that used it.",
    columns: "version percent_crashed crashes launches previous_version previous_percent users function library",
  });
  addImpact(parent, { ...filters, ...WHOLE_TIME, cluster: null });
}

function addImpact(parent, filters) {
  const section = addTable(parent, {
    id: "impact", title: "What its removal would break", empty: "No binary or module is known to need it.", request: { filters },
    remark: data.sees_all ? "Judged on all known use, whatever the period and the cluster." : "Judged on your own use alone.",
    columns: "name kind username remedy switch_to is_certain last_used_at",
  });
  const warnings = section.insertBefore(document.createElement("div"), section.querySelector(".tools"));
  const name = filters.package.split("/")[0];
  askForAll(warnings, { name: "package_names", is: { package: name }, filters: { ...WHOLE_TIME, cluster: null } }, (rows) => {
    if (!rows.length) add(warnings, "p", "warns", `No package ${name} is known, or none that you may see.`);
  });
  askForAll(warnings, { name: "unused", filters }, (rows) => {
    for (const row of rows) {
      if (row.module_loads)
        add(warnings, "p", "warns", `The module ${row.module} was loaded ${figure(row.module_loads)} times. Those scripts fail without it.`);
      if (/headers|nothing/.test(row.seen_by)) add(warnings, "p", "warns", `The use of ${row.prefix} cannot be seen.`);
    }
  });
}

function drawUser(parent, here) {
  const filters = { username: here.username, package: here.package, application: here.application };
  if (here.package || here.application)
    addLink(add(parent, "p"), "", "Show all that this user ran", { view: "user", username: here.username });
  addPrograms(parent, filters);
  addJobs(parent, filters);
  addHours(parent, filters);
  if (here.application) return;
  addTable(parent, {
    id: "packages", title: "Packages", empty: "None was used in this period.", request: { filters },
    columns: `package version jobs ${USE} links last_used_at`,
  });
}

function drawProgram(parent, { program, username }) {
  addJobs(parent, { program, username });
  addTable(parent, {
    id: "program_users", title: "Who ran it", empty: "Nobody did in this period.", request: { filters: { program } }, columns: "username",
  });
}

function drawFacts(section, row) {
  const facts = add(section, "dl", "facts");
  const columns = `script command directory image package started_at step processes nodes seconds cpu_seconds core_hours
    time_by_package outcome failures crashes frames linked_by linked_at compiler modules variables`;
  for (const column of columns.split(/\s+/).filter((name) => row[name] !== null)) {
    add(facts, "dt", "", labelOf(column));
    addLink(add(facts, "dd"), "", shownText(column, row[column]), targetOf(column, row));
  }
  if (!row.contents) return;
  add(facts, "dt", "", "packages");
  const list = add(facts, "dd");
  row.contents.split(", ").forEach((name, index) => {
    if (index) list.append(", ");
    addLink(list, "", name, name.includes("/") ? { view: "package", package: name } : null);
  });
}

function addComparing(parent, here) {
  const section = addSection(parent, "compare", "Compare with another job");
  const form = add(section, "form");
  const input = Object.assign(add(add(form, "label", "", "Job before "), "input"), { required: true, value: here.before_job_id || "" });
  add(form, "button", "", "Compare");
  form.onsubmit = (event) => {
    event.preventDefault();
    location.hash = addressOf({ ...here, view: "diff", before_job_id: input.value.trim() });
  };
  return section;
}

function filtersOfJob(here) {
  return { job_id: here.job_id, username: here.username, ...WHOLE_TIME, cluster: here.job_cluster };
}

function drawJob(parent, here) {
  const section = addComparing(parent, here);
  askForAll(section, { name: "earlier_job", filters: filtersOfJob(here) }, ([earlier]) => {
    if (!earlier) return;
    const target = { ...here, view: "diff", before_job_id: earlier.job_id };
    addLink(add(section, "p"), "", `Compare with job ${earlier.job_id}, the last before it that ran the same program`, target);
  });
  askForAll(parent, { name: "job", filters: filtersOfJob(here) }, (rows) => {
    if (!rows.length) add(parent, "p", "empty", "No run of this job is known, or none that you may see.");
    for (const row of rows) {
      const program = add(parent, "section", "program");
      addLink(add(program, "h2"), "", row.executable, targetOf("executable", row));
      drawFacts(program, row);
    }
  });
}

function drawDifferences(parent, here) {
  const filters = { ...filtersOfJob(here), before_job_id: here.before_job_id };
  askForAll(parent, { name: "found_jobs", filters: { ...filters, job_id: here.before_job_id } }, (found) => {
    addTable(parent, {
      id: "differences", title: "What differs", remark: "The likeliest cause of a failure comes first.", rows: 100,
      empty: found.length ? "Nothing that was recorded." : `This user has no job ${here.before_job_id} on this cluster.`,
      request: { filters: { ...filters, before_job_id: found.length ? found[0].job_id : here.before_job_id } },
      columns: "kind name before after",
    });
    addComparing(parent, here);
  });
}

function drawSearch(parent, { search }) {
  const addFound = (id, title, columns, request) => addTable(parent, { id, title, columns, request, empty: "None." });
  const everywhere = { ...WHOLE_TIME, cluster: null };
  addFound("applications", "Applications", `application users jobs ${USE}`, { words: search });
  addFound("package_names", "Packages", "package versions last_used_at", { words: search, filters: everywhere });
  if (/^[^/]+\/[^/]+$/.test(search))
    addFound("packages", "Versions in use", `package version users ${USE}`, { words: search.replace("/", " ") });
  addFlags(parent, { words: search });
  addFound("usernames", "Users", "username", { words: search, filters: everywhere });
  if (data.is_anonymous) {
    addFound("executables", "Binaries", "executable script users", { words: search });
    return;
  }
  addFound("found_programs", "Binaries", "executable script users", { filters: { search } });
  addFound("found_jobs", "Jobs", "job_id username cluster", { filters: { job_id: search } });
}

const DETAILS = new Map(Object.entries({
  application: { needs: "application", title: (here) => here.application, draw: drawApplication },
  package: { needs: "package", title: (here) => here.package, draw: drawPackage },
  flag: { needs: "flag_id", title: (here) => here.flag || "A flag", draw: (parent, { flag_id }) => addFlagged(parent, { filters: { flag_id } }) },
  user: {
    needs: "username", draw: drawUser,
    title: (here) => [here.username, here.application || here.package].filter(Boolean).join(" and "),
  },
  program: { needs: "program", title: (here) => [here.program, here.username].filter(Boolean).join(" run by "), draw: drawProgram },
  job: { needs: "job_id", title: (here) => `Job ${here.job_id}`, draw: drawJob, isTimeless: true },
  diff: { needs: "before_job_id", title: (here) => `Job ${here.before_job_id} against ${here.job_id}`, draw: drawDifferences, isTimeless: true },
  search: { needs: "search", title: (here) => `Search for “${here.search}”`, draw: drawSearch, isTimeless: true },
}));
