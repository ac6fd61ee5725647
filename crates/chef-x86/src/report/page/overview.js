// The first view: findings, progress, and the limits of the search.

const FINDINGS_AT_ONCE = 30;
const LONGEST_FRAME = 1000;
/** A frame as Python writes it, or as Lua and native backtraces do. */
const FRAME = /^(\s*File ")(.+)(", line (\d+).*)$|^(.*?)([^\s:]+)(:(\d+)\b.*)$/;

/** A file that the page has goes by its name there, and leads to the line. */
function tracebackLine(text) {
  const match = text.length <= LONGEST_FRAME ? FRAME.exec(text) : null;
  const [before, path, after, number] = match?.slice(1).filter((part) => part !== undefined) ?? [];
  const [file, line] = (path && findLine(`${path}:${number}`)) || [];
  if (!line) return `${text}\n`;
  const frame = link("a.frame", { view: "source", file, line }, path.startsWith("/") ? files[file].name : path);
  return [before, withAttributes(frame, { title: path }), `${after}\n`];
}

function findingCard(finding, index) {
  const { first, rows, outcome, traceback } = finding;
  const trace = element("details", element("summary", "Traceback"), element("pre", traceback.map(tracebackLine)));
  trace.open = index === 0;
  const refused = tests.remarks[first]?.refused_call;
  return element("article.card.finding",
    element("h3",
      element("span.name", outcomeName(outcome)),
      outcome.location && locationLink(outcome.location),
      element("span.aside",
        testLink(first), ` of ${nameOf(first)}, after ${seconds(timeOf(first))}`,
        rows.length > 1 && [" · ", link("a.alike", { view: "tests", finding: index }, counted(rows.length, "test"))])),
    outcome.message && element("p.message", outcome.message),
    element("dl",
      field(finding.command ? "Shortest input" : "Input", element("code.inputs", finding.inputs)),
      field(finding.command ? "Reproduce" : "Explain",
        command(finding.command ?? `${data.explain_command} ${tests.ids[first]}`))),
    refused && remark(`The sandbox refused ${refused} on this path, which may be the cause; check it with replay.`),
    traceback.length > 0 && trace);
}

function overviewView() {
  const section = (title, ...content) => element("section", element("h2", title), content);
  const none = testCount ? `No findings in ${counted(testCount, "test")}.` : "The run has no tests.";
  const node = element("div.scrolling", element("div.overview",
    data.warnings.map((warning) => element("p.warning", warning)),
    section("Findings", findings.length ? batches(findings, FINDINGS_AT_ONCE, findingCard) : element("p.card.none", none)),
    testCount > 0 && section("Over time", charts()),
    section("What narrowed the search", narrowing()),
    data.is_unfinished && section("What this page leaves out",
      shortfall(explainedCount, `have an explanation, and ${figure(tracedCount)} are in the tree`))));
  return { node, show() {} };
}
