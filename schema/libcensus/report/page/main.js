// Draws the header, and the view that the address names.
/* global data, isLive, add, addLink, addressOf, element, place, ask, oldestAnswer, tablesInView, drawOverview, DETAILS */

const TITLE = "Software in use";
const RETRY_MILLISECONDS = 3000;
let drawing = 0; // counts the views, so that a late answer for an earlier one is dropped

function notify(text) {
  Object.assign(element("notice"), { hidden: !text, textContent: text });
}

function describePeriod(clusters) {
  const asked = isLive ? place() : data.filters;
  const shown = clusters.filter((row) => row.asked_days);
  const firstDays = shown.map((row) => row.first_day).sort();
  const lastDays = shown.map((row) => row.last_day).sort();
  const first = asked.since > firstDays[0] ? asked.since : firstDays[0];
  const last = asked.until < lastDays[lastDays.length - 1] ? asked.until : lastDays[lastDays.length - 1];
  const filters = Object.entries(data.filters).map(([name, value]) => name.replace("_", " ") + (value === "on" ? "" : " " + value));
  element("period").textContent = [
    shown.length ? `${first} to ${last}, on ${shown.map((row) => row.cluster).join(", ")}.` : "",
    filters.length ? `Filters: ${filters.join("; ")}.` : "",
    data.sees_all ? "" : "You see only your own use.",
    data.is_anonymous ? "Users and private paths have pseudonyms." : "",
    isLive ? `As of ${shownTime(oldestAnswer.time)} UTC.` : `Made on ${data.made_at.slice(0, 10)}.`,
  ].join(" ");
}

function shownTime(time) {
  return time.slice(0, 16).replace("T", " ");
}

function fillScope(clusters, here) {
  const fields = element("scope").elements;
  fields.cluster.textContent = "";
  add(fields.cluster, "option", "", "all clusters").value = "";
  for (const row of clusters) add(fields.cluster, "option", "", row.cluster).value = row.cluster;
  for (const name of ["since", "until", "cluster"]) fields[name].value = here[name] || "";
}

function drawTrail(here, details) {
  const trail = element("trail");
  trail.textContent = "";
  if (!details) return;
  const steps = [["Overview", {}]];
  if (here.package && here.package.includes("/")) steps.push([here.package.split("/")[0], { view: "package", package: here.package.split("/")[0] }]);
  if (here.username && here.view !== "user") steps.push([here.username, { view: "user", username: here.username }]);
  if (here.view === "diff") steps.push([`Job ${here.job_id}`, { ...here, view: "job", before_job_id: null }]);
  for (const [text, target] of steps) {
    addLink(trail, "", text, target);
    trail.append(" › ");
  }
}

// With nothing observed, zeros and advice would mislead.
function drawBody(parent, rows, here, details) {
  const clusters = rows.filter((row) => row.cluster !== null);
  element("sample").hidden = !rows[0].is_sample;
  data.sees_all = rows[0].sees_all;
  fillScope(clusters, here);
  oldestAnswer.onChange = () => describePeriod(clusters);
  describePeriod(clusters);
  const lacksData = !clusters.some((row) => row.asked_days) && !(details && details.isTimeless);
  const known = clusters.map((row) => `${row.cluster} has records from ${row.first_day} to ${row.last_day}.`);
  notify(lacksData ? ["No data for this period.", ...known].join(" ") : "");
  if (!lacksData) (details ? details.draw : drawOverview)(parent, here);
}

function drawView() {
  const number = ++drawing;
  const here = isLive ? place() : {};
  const named = DETAILS.get(here.view);
  const details = named && here[named.needs] ? named : null;
  element("title").textContent = details ? details.title(here) : TITLE;
  document.title = details ? `${details.title(here)} – ${TITLE}` : TITLE;
  element("search").elements.search.value = here.search || "";
  drawTrail(here, details);
  const parent = document.createElement("main");
  element("view").replaceWith(Object.assign(parent, { id: "view" }));
  const state = add(parent, "p", "state", "Loading…");
  tablesInView.clear();
  Object.assign(oldestAnswer, { time: null, onChange() {} });
  ask({ name: "clusters", count: 1000 }, ({ rows }) => {
    state.remove();
    if (number === drawing) drawBody(parent, rows, here, details);
  }, (error) => {
    state.remove();
    if (number !== drawing) return;
    notify(error.isOwnFault ? error.message : `The database is away: ${error.message}. This page keeps trying.`);
    if (!error.isOwnFault) setTimeout(() => number === drawing && drawView(), RETRY_MILLISECONDS);
  });
}

element("scope").hidden = !isLive;
element("scope").onsubmit = (event) => {
  event.preventDefault();
  location.hash = addressOf({ ...place(), ...Object.fromEntries(new FormData(event.target)) });
};
element("search").onsubmit = (event) => {
  event.preventDefault();
  const search = event.target.elements.search.value.trim();
  if (isLive) {
    location.hash = addressOf({ view: "search", search });
    return;
  }
  for (const narrow of tablesInView.values()) narrow(search);
  const first = document.querySelector(".rows tbody tr");
  if (first) first.closest("section").scrollIntoView();
};
if (isLive) {
  window.onhashchange = () => {
    drawView();
    element("title").focus();
  };
}
drawView();
