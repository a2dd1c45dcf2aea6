// Where the tables come from: the page's own data, or its server. A request has a table's name, and perhaps
// filters, `is` (the values that some columns must have), words, sort, descending, offset and count.
/* global data, isLive, collator, shownText, place */
/* exported ask, askForAll, csvAddress, oldestAnswer */

const ALL_ROWS = 5000;
const oldestAnswer = { time: null, onChange() {} };

// As serve/choice.c does for the live page.
function choose(request) {
  const table = data.tables[request.name];
  const matching = table.rows.filter(
    (row) => Object.entries(request.is || {}).every(([column, value]) => String(row[column]) === String(value)));
  const words = (request.words || "").toLowerCase().split(/\s+/).filter(Boolean);
  const found = matching.filter((row) => {
    if (!words.length) return true;
    const text = Object.entries(row).map(([column, value]) => `${value === null ? "" : value} ${shownText(column, value)}`);
    return words.every((word) => text.join(" ").toLowerCase().includes(word));
  });
  if (request.sort) {
    found.sort((one, other) => {
      const [a, b] = [one[request.sort], other[request.sort]];
      if (a === null || b === null) return (a === null) - (b === null);
      return (request.descending ? -1 : 1) * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
  }
  return { rows: found, found: found.length, total: matching.length, is_cut: table.is_cut };
}

function serverAddress(request, ending) {
  const { since, until, cluster } = place();
  const { words, sort, descending, offset, count } = request;
  const token = new URLSearchParams(location.search).get("token");
  const given = { since, until, cluster, ...request.filters, words, sort, descending, offset, count, token };
  for (const [column, value] of Object.entries(request.is || {})) given["is." + column] = value;
  return `tables/${request.name}.${ending}?` + new URLSearchParams(Object.entries(given).filter(([, value]) => value));
}

async function askServer(request) {
  const response = await fetch(serverAddress(request, "json")).catch(() => {
    throw new Error("the server does not answer; start libcensus serve again, and open the address that it prints");
  });
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { isOwnFault: response.status < 500 });
  const answer = await response.json();
  if (!oldestAnswer.time || answer.made_at < oldestAnswer.time) {
    oldestAnswer.time = answer.made_at;
    oldestAnswer.onChange();
  }
  return answer;
}

// Calls `draw` with the answer: at once for the page in a file, so that it is whole as soon as it has loaded.
function ask(request, draw, fail) {
  if (isLive) {
    askServer(request).then(draw, fail);
    return;
  }
  const answer = choose(request);
  const offset = request.offset || 0;
  draw({ ...answer, rows: answer.rows.slice(offset, offset + request.count) });
}

// The same for all rows, with a word in `parent` while they are awaited, or if they fail.
function askForAll(parent, request, draw) {
  const state = parent.appendChild(Object.assign(document.createElement("p"), { className: "state", textContent: "Loading…" }));
  ask({ count: ALL_ROWS, ...request }, (answer) => {
    state.remove();
    draw(answer.rows, answer);
  }, (error) => Object.assign(state, { className: "faulty", textContent: "This could not be read: " + error.message }));
}

// A spreadsheet would take some text for a formula.
function csvCell(value) {
  if (typeof value !== "string") return value === null ? "" : String(value);
  return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replace(/"/g, '""')}"`;
}

function csvAddress(request) {
  if (isLive) return serverAddress(request, "csv");
  const { rows } = choose(request);
  const lines = [Object.keys(rows[0] || {}).join(), ...rows.map((row) => Object.values(row).map(csvCell).join())];
  return URL.createObjectURL(new Blob([lines.join("\n") + "\n"], { type: "text/csv" }));
}
