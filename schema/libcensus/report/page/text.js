// Elements, figures and addresses. Whatever comes from the data is set as text, never as markup.
// The scripts of this directory are joined into one, in the order that page.c gives.
"use strict";
/* exported data, isLive, collator, add, element, figure, labelOf, shownText, addressOf, addLink, addSection, place */

const data = JSON.parse(document.getElementById("data").textContent);
const isLive = !data.tables;
const collator = new Intl.Collator("en", { numeric: true });

function add(parent, tag, className, text) {
  const child = parent.appendChild(document.createElement(tag));
  if (className) child.className = className;
  if (text !== undefined) child.textContent = text;
  return child;
}

function element(id) {
  return document.getElementById(id);
}

function addSection(parent, id, title, remark) {
  const section = add(parent, "section");
  section.id = id;
  add(section, "h2", "", title);
  if (remark) add(section, "p", "", remark);
  return section;
}

function figure(value) {
  if (value === null) return "unknown";
  return value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

function labelOf(column) {
  const own = { username: "user", job_id: "job", percent_of_core_hours: "% of core-hours", is_certain: "certain" };
  return own[column] || column.replace(/_at$/, "").replace("core_", "core-").replace(/_/g, " ");
}

function shownText(column, value) {
  if (value === null) return /^last_.*_at$/.test(column) ? "never" : "";
  if (typeof value === "number") return figure(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (column === "started_at") return value.slice(0, 16).replace("T", " ");
  return column.endsWith("_at") ? value.slice(0, 10) : value;
}

// What the address says after its #: the view, what that is about, the period and the cluster.
function place() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// A link keeps the period and the cluster.
function addressOf(target) {
  const { since, until, cluster } = place();
  return "#" + new URLSearchParams(Object.entries({ since, until, cluster, ...target }).filter(([, value]) => value));
}

// The page in a file has only the overview, so there it is plain text.
function addLink(parent, className, text, target) {
  const isLink = isLive && target;
  const child = add(parent, isLink ? "a" : "span", className, text);
  if (isLink) child.href = addressOf(target);
  return child;
}
