// Source files, with the test that reaches each line.

const LINES_IN_BLOCK = 200;

/** The length of the folders that all the files' names begin with. */
function sharedFolders(members) {
  let shared = members[0].name.replace(/[^/]*$/, "");
  while (!members.every((file) => file.name.startsWith(shared))) shared = shared.replace(/[^/]*\/$/, "");
  return shared.length;
}

function fileEntry(file) {
  const name = file.library ? file.name.slice(sharedFolders(files.filter((other) => other.library))) : file.name;
  const bar = element("span.bar", element("span"));
  const all = file.executable?.length;
  bar.firstChild.style.width = percent(file.covered, all);
  const entry = link("a.file", { view: "source", file: files.indexOf(file) },
    element("span.name", name),
    element("span.share", file.executable ? percent(file.covered, all) : counted(file.covered, "line")),
    file.executable && bar);
  return withAttributes(entry, { title: file.name });
}

function listing(file) {
  const [executable, early] = [new Set(file.executable ?? []), new Set(file.start_up)];
  const faults = new Map();
  for (const finding of findings) {
    const [index, line] = findLine(finding.outcome.location ?? "") ?? [];
    if (files[index] === file) faults.set(line, [...(faults.get(line) ?? []), finding]);
  }
  const drawLine = (text, index) => {
    const [number, row] = [index + 1, file.reached[index + 1]];
    const state = row !== undefined ? "covered" : early.has(number) ? "early" : executable.has(number) ? "missed" : "idle";
    const witness = row === undefined
      ? element("span.witness", { early: "start-up", missed: "missed" }[state])
      : withAttributes(testLink(row, "a.witness"), { title: tests.inputs[row] });
    return element(`div.line.${state}`, element("span.number", String(number)), witness, element("code", text),
      faults.get(number)?.map(({ first, outcome }) => testLink(first, "a.badge.bad", outcomeName(outcome))));
  };
  const [lines, blocks] = [file.text.map(drawLine), []];
  for (let start = 0; start < lines.length; start += LINES_IN_BLOCK) {
    const block = element("div.block", lines.slice(start, start + LINES_IN_BLOCK));
    block.style.setProperty("--lines", block.childElementCount);
    blocks.push(block);
  }
  const code = element("div.code", blocks);
  code.style.setProperty("--columns", file.text.reduce((widest, text) => Math.max(widest, text.length), 0));
  const caption = file.executable
    ? `${figure(file.covered)} of ${counted(file.executable.length, "line")} covered. Each names the earliest test known to reach it.`
    : `${counted(file.covered, "line")} seen on the paths of ${counted(tracedCount, "traced test")}. ` +
      "No native replay measured this file, so an unmarked line may have run too.";
  return { lines, parts: [element("div.toolbar", element("b.mono", file.name), remark(caption)), element("div.scrolling", code)] };
}

function sourceView() {
  if (!files.length) {
    const why = testCount && tracedCount ? "The program has no line tables, or its source files are gone." : "The overview says why.";
    return { node: element("p.empty", `There is no source to show. ${why}`), show() {} };
  }
  const weight = (file) => new Set(Object.values(file.reached)).size;
  const sorted = [...files].sort((a, b) => a.library - b.library || weight(b) - weight(a));
  const entries = new Map(sorted.map((file) => [file, fileEntry(file)]));
  const group = (title, library) => {
    const members = sorted.filter((file) => file.library === library);
    return members.length > 0 && [element("h2", title), members.map((file) => entries.get(file))];
  };
  const pane = element("div.pane");
  let open, lines, marked;
  return {
    node: element("div.source", element("nav.files", group("Program", false), group("Standard library", true)), pane),
    show(place) {
      const file = files[Number(place.file)] ?? open ?? sorted[0];
      if (file !== open) {
        entries.get(open)?.removeAttribute("aria-current");
        entries.get(file).setAttribute("aria-current", "true");
        const drawn = listing(file);
        [open, lines] = [file, drawn.lines];
        fill(pane, drawn.parts);
      }
      const line = lines[place.line - 1];
      if (line === marked) return;
      marked?.classList.remove("marked");
      line?.classList.add("marked");
      line?.firstChild.scrollIntoView({ block: "center" });
      marked = line;
    },
  };
}
