// The panel that shows one test, with its explanation.

function explanationOf(row) {
  const account = data.explanations[row];
  const explain = command(`${data.explain_command} ${tests.ids[row]}`);
  if (!account) {
    const why = data.failures[row] ?? (data.is_unfinished ? "time ran out before its turn" : "the overview says why");
    return [element("p.unexplained", `This page has no explanation of the test (${why}). To get one:`), explain];
  }
  const step = ({ location, nested, source, conditions }) => element(nested ? "li.nested" : "li",
    element("div.where", locationLink(location), element("code", source)),
    conditions.map((condition) => element("code.condition", condition)));
  return [
    account.change && element("p.warning", `Warning: ${account.change}. The outcome is now ${account.outcome}.`),
    account.steps.length ? element("ol.steps", account.steps.map(step)) : element("p", "No input makes a difference to the path."),
    remark(account.verdict),
    explain,
  ];
}

function testPanel(row) {
  const outcome = outcomeOf(row);
  const { log = [], refused_call: refused, divergence } = tests.remarks[row] ?? {};
  const close = button("button.close", () => go({ test: undefined }), "×");
  return [
    element("h2", `Test ${tests.ids[row]}`, element("span.faint", nameOf(row)), withAttributes(close, { "aria-label": "Close" })),
    element("code.inputs", tests.inputs[row]),
    element("dl",
      field("Outcome", outcomeBadge(row), " ", outcome.location && locationLink(outcome.location), toneOf(row) === "plain" && " (expected)"),
      outcome.message && field("Message", element("span.message", outcome.message)),
      divergence && field("Diverges", `when confirmed, it gave ${outcomeText(divergence)}`),
      refused && field("Refused call", refused),
      field("Found", `after ${seconds(timeOf(row))}`, has(row, NEW_CODE) && "; the first to reach some code"),
      field("Path", leafOfRow[row] >= 0 ? link("a.to-tree", { view: "tree" }, "show in the tree") : "not in the tree of this page")),
    outcome.backtrace && [element("h3", "Backtrace"), element("pre", outcome.backtrace.join("\n"))],
    log.length > 0 && [element("h3", "Log"), element("pre", log.join("\n"))],
    element("h3", "Why it takes this path"),
    explanationOf(row),
  ];
}
