// The run's data, and the ways to show a test, an outcome and a source line. A test goes by its row.

const data = JSON.parse(document.getElementById("data").textContent);
const { summary, tests, files, findings, tree } = data;
const testCount = tests.ids.length;
const [FINDING, NEW_CODE, NEW_PATH, DIVERGENCE] = [1, 2, 4, 8];

const has = (row, flag) => (tests.flags[row] & flag) !== 0;
const nameOf = (row) => tests.names.values[tests.names.rows[row]];
const outcomeOf = (row) => tests.outcomes.values[tests.outcomes.rows[row]];
const timeOf = (row) => tests.milliseconds[row] / 1000;
const rowsWhere = (wanted) => Array.from(tests.ids.keys()).filter(wanted);

const leafOfRow = new Int32Array(testCount).fill(-1);
tree.rows.forEach((row, node) => {
  if (row !== null) leafOfRow[row] = node;
});
const tracedCount = tree.rows.filter((row) => row !== null).length;
const explainedCount = Object.keys(data.explanations).length;

for (const file of files) {
  file.covered = new Set([...file.start_up, ...Object.keys(file.reached).map(Number)]).size;
}
const measuredFiles = files.filter((file) => file.executable);
const sum = (items, size) => items.reduce((total, item) => total + size(item), 0);
/** The files that totals are taken over. */
const countedFiles = measuredFiles.length ? measuredFiles : files;
const coveredLines = sum(countedFiles, (file) => file.covered);
const executableLines = sum(measuredFiles, (file) => file.executable.length);

function outcomeName({ kind, type, status }) {
  if (kind === "ok") return status === undefined ? "ok" : `ok (exit status ${status})`;
  if (kind === "crash") return `crash (${type})`;
  return kind === "exception" ? type : kind;
}

function outcomeText(outcome) {
  const { location, message } = outcome;
  return outcomeName(outcome) + (location ? ` at ${location}` : "") + (message ? `: ${message}` : "");
}

function toneOf(row) {
  if (has(row, FINDING)) return "bad";
  if (has(row, DIVERGENCE)) return "odd";
  return outcomeOf(row).kind === "ok" ? "good" : "plain";
}

const outcomeBadge = (row) => badge(toneOf(row), outcomeName(outcomeOf(row)));
const testLink = (row, selector = "a", ...children) =>
  link(selector, { test: tests.ids[row] }, children.length ? children : `test ${tests.ids[row]}`);

/** The file and line of `name:line`, if just one file of the page can be meant. */
function findLine(location) {
  const [, name, line] = /^(.+):(\d+)$/.exec(location) ?? [];
  if (!name) return null;
  const endsWith = (long, short) => long.endsWith(`/${short}`);
  const outer = files.filter((file) => endsWith(name, file.name));
  const matches = [
    files.filter((file) => file.name === name),
    files.filter((file) => endsWith(file.name, name)),
    outer.filter((file) => !outer.some((other) => endsWith(other.name, file.name))),
  ].find((found) => found.length);
  return matches?.length === 1 ? [files.indexOf(matches[0]), Number(line)] : null;
}

function locationLink(location, source = findLine(location)) {
  if (!source) return element("span.location", location);
  return link("a.location", { view: "source", file: source[0], line: source[1] }, location);
}

/** Says how many tests the engine got to, if that is not all. */
function shortfall(count, what) {
  if (count === testCount) return null;
  const share = `${figure(count)} of ${counted(testCount, "test")} ${what}.`;
  if (!data.is_unfinished) return remark(share, " The overview says why.");
  return element("div.shortfall",
    remark(share, " Time ran out; findings and tests that reach new code came first. For more:"),
    command(`${data.report_command} --time ${Math.ceil(data.seconds / 6)}m`));
}
