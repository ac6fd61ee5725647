// The list of all tests. Only the rows in sight have elements.

const ROW_HEIGHT = 30;
/** Browsers limit an element's height, so a longer list scrolls faster than its bar. */
const TALLEST_LIST = 8_000_000;

const FILTERS = {
  all: ["All tests", () => true],
  findings: ["Findings", (row) => has(row, FINDING)],
  expected: ["Expected exceptions", (row) => toneOf(row) === "plain"],
  ok: ["Ok", (row) => outcomeOf(row).kind === "ok"],
  new_code: ["Reach new code", (row) => has(row, NEW_CODE)],
  divergences: ["Divergences", (row) => has(row, DIVERGENCE)],
  explained: ["With an explanation", (row) => row in data.explanations],
  unexplained: ["Without an explanation", (row) => !(row in data.explanations)],
};

/** Whether a test's inputs, outcome or name hold the text, or its id is the text. */
function matcher(query) {
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const inOutcome = tests.outcomes.values.map((outcome) => pattern.test(outcomeText(outcome)));
  const inName = tests.names.values.map((name) => pattern.test(name));
  const id = Number(query);
  return (row) => inOutcome[tests.outcomes.rows[row]] || inName[tests.names.rows[row]] ||
    tests.ids[row] === id || pattern.test(tests.inputs[row]);
}

/** The rows that the address limits the list to, and words for them. */
function scopeOf(place) {
  const [finding, node] = [findings[Number(place.finding)], Number(place.node)];
  if (finding) return [finding.rows, `like ${outcomeName(finding.outcome)} at ${finding.outcome.location}`];
  if (node in tree.rows) return [rowsBelow(node).sort((a, b) => a - b), "below a node of the tree"];
  return [Array.from(tests.ids.keys()), null];
}

function listRow(row, openId) {
  const { location, message } = outcomeOf(row);
  return testLink(row, tests.ids[row] === openId ? "a.entry.marked" : "a.entry",
    element("span.id", String(tests.ids[row])),
    element("code", tests.names.values.length > 1 && element("span.faint", `${nameOf(row)}: `), tests.inputs[row]),
    element("span", outcomeBadge(row), element("span.faint", ` ${[location, message].filter(Boolean).join(": ")}`)),
    element("span.time", seconds(timeOf(row))));
}

function listView() {
  const search = withAttributes(element("input"),
    { type: "search", placeholder: "Search inputs, outcomes and ids", "aria-label": "Search" });
  const options = Object.entries(FILTERS).map(([value, [label]]) => withAttributes(element("option", label), { value }));
  const filter = withAttributes(element("select", options), { "aria-label": "Filter" });
  const [status, inSight] = [element("span.status"), element("div.in-sight")];
  const space = element("div.space", inSight);
  const scroller = element("div.scrolling", space);
  let rows = [], selection, openId, painted;

  function paint() {
    const [view, whole] = [scroller.clientHeight, rows.length * ROW_HEIGHT];
    const pace = whole > TALLEST_LIST ? (whole - view) / (TALLEST_LIST - view) : 1;
    const top = scroller.scrollTop * pace;
    const first = Math.floor(top / ROW_HEIGHT);
    const last = Math.ceil((top + view) / ROW_HEIGHT);
    inSight.style.top = `${scroller.scrollTop - (top - first * ROW_HEIGHT)}px`;
    if (painted === (painted = `${first} ${last} ${openId} ${selection}`)) return;
    const focused = inSight.contains(document.activeElement) && document.activeElement.href;
    fill(inSight, rows.slice(first, last).map((row) => listRow(row, openId)));
    [...inSight.children].find((entry) => entry.href === focused)?.focus({ preventScroll: true });
  }

  function show(place) {
    const only = Object.hasOwn(FILTERS, place.only) ? place.only : "all";
    const query = place.search ?? "";
    openId = Number(place.test);
    if (selection !== (selection = JSON.stringify([only, query, place.finding, place.node]))) {
      const [scope, words] = scopeOf(place);
      rows = scope.filter(FILTERS[only][1]);
      if (query) rows = rows.filter(matcher(query));
      [filter.value, search.value] = [only, query];
      fill(status, `${figure(rows.length)} of ${counted(scope.length, "test")}`,
        words && [` ${words} · `, link("a", { view: "tests" }, "show all")]);
      space.style.height = `${Math.min(rows.length * ROW_HEIGHT, TALLEST_LIST)}px`;
      scroller.scrollTop = 0;
    }
    paint();
  }

  function refine() {
    const place = { ...currentPlace(), only: filter.value, search: search.value || undefined };
    history.replaceState(null, "", addressOf(place));
    show(place);
  }

  search.addEventListener("input", refine);
  filter.addEventListener("change", refine);
  scroller.addEventListener("scroll", paint);
  addEventListener("resize", paint);
  const headings = ["Id", "Inputs", "Outcome", "Found"].map((heading) => element("span", heading));
  return {
    node: element("div.pane.list", element("div.toolbar", search, filter, status), element("div.entry.headings", headings), scroller),
    show,
  };
}
