// Whether the search was exhaustive, and what it left out.

const ENDINGS = {
  nothing_pending: "nothing is pending, but some behaviour may have no test",
  concolic: "only the given input was followed",
  time: "--time ran out",
  max_paths: "--max-paths was reached",
  max_memory: "the run could not hold --max-memory",
  finding: "the run stopped at the first finding",
  interrupt: "the run was interrupted",
  error: "an error stopped the run",
};

const CAUSES = {
  unknown_solver_results: "Branches that the solver could neither reach nor rule out.",
  concretizations: "Something was fixed at one value, and its others were not tried.",
  unsupported_instructions: "The engine could not run the rest of a path.",
  unsupported_calls: "The guest got an error in place of what Linux would have done.",
  replay_mismatches: "Branches that the engine could not run back to. This is a bug in chef-x86.",
  paths_cut_off: "Paths that were called hangs after --path-instructions.",
  paths_out_of_memory: "Paths that were dropped for the memory that they took.",
  paths_out_of_expressions: "Paths that built too many expressions, and went on concretely.",
  denied_calls: "The sandbox refused a system call that the host might have served.",
  engine_faults: "Branches that killed each worker that took them. This is a bug in chef-x86.",
};

const MOST_TABLE_ROWS = 20;

function verdict() {
  if (summary.exhausted) {
    const unit = summary.merged?.native_paths ? "outcome" : "behaviour";
    return `Exhausted: every ${unit} within the input bounds has a test.`;
  }
  const reason = summary.ended ? (ENDINGS[summary.ended] ?? summary.ended) : "the run was killed, or is still going";
  const pending = summary.pending ? `, with ${figure(summary.pending)} pending` : "";
  return `Not exhausted: ${reason}${pending}.`;
}

function limitCard(title, count, explanation, headings, rows, rest) {
  const left = rows.length - MOST_TABLE_ROWS;
  return element("article.card.limit",
    element("h3", title, badge("odd", figure(count))),
    remark(explanation),
    rows.length > 0 && table(headings, rows.slice(0, MOST_TABLE_ROWS).map((cells) => cells())),
    left > 0 && remark(`And ${figure(left)} more, in `, rest ?? "summary.json", "."));
}

function causeCard([cause, count]) {
  const places = (summary.narrowed_at ?? []).filter((place) => place.cause === cause);
  const cells = ({ place, count }) => () => {
    const [location, ...rest] = place.split(", in ");
    return [figure(count), [locationLink(location), rest.map((part) => `, in ${part}`)]];
  };
  const title = cause[0].toUpperCase() + cause.slice(1).replaceAll("_", " ");
  return limitCard(title, count, CAUSES[cause], ["Times", "Place"], places.sort((a, b) => b.count - a.count).map(cells));
}

function narrowing() {
  const diverged = rowsWhere((row) => has(row, DIVERGENCE));
  const unmet = summary.unmet_assumptions ?? [];
  const denied = Object.entries(summary.denied_calls ?? {}).map(([call, count]) => `${call} (${figure(count)})`);
  const cards = [
    ...Object.entries(summary.narrowed ?? {}).filter(([, count]) => count > 0).map(causeCard),
    diverged.length > 0 && limitCard("Divergences", diverged.length,
      "Tests that seemed findings, until they ran on the unpatched interpreter or with aligned heap blocks.",
      ["Test", "Explored", "Then"],
      diverged.map((row) => () => [testLink(row), outcomeText(outcomeOf(row)), outcomeText(tests.remarks[row].divergence)]),
      link("a", { view: "tests", only: "divergences" }, "the list of tests")),
    unmet.length > 0 && limitCard("Unmet assumptions", unmet.length, "No input has passed these.",
      ["Test", "Place", "Inputs"],
      unmet.map(({ test, place, inputs }) => () => [test, locationLink(place), inputs.join(", ")])),
  ].filter(Boolean);
  return [
    element("p.verdict", verdict(), cards.length ? "" : " Nothing narrowed the search."),
    summary.merged?.native_paths > 0 && remark("Paths were merged, so a test can stand for several; --merge off writes one for each."),
    cards,
    denied.length > 0 && remark(`System calls that the sandbox denied, start-up included: ${denied.join(", ")}.`),
  ];
}
