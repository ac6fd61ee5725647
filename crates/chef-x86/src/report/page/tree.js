// The high-level tree. A node's elements are made when its parent is opened.

const ROWS_AT_FIRST = 28;
const CHILDREN_AT_ONCE = 100;

/** Nodes are in preorder, so the nodes below one are those up to its end. */
const subtrees = (() => {
  const count = tree.rows.length;
  const ends = Int32Array.from(tree.rows.keys(), (node) => node + 1);
  const [tests, faults] = [new Int32Array(count), new Int32Array(count)];
  for (let node = count - 1; node >= 0; node--) {
    const [row, parent] = [tree.rows[node], tree.parents[node]];
    if (row !== null) [tests[node], faults[node]] = [1, Number(has(row, FINDING))];
    if (parent === null) continue;
    ends[parent] = Math.max(ends[parent], ends[node]);
    tests[parent] += tests[node];
    faults[parent] += faults[node];
  }
  return { ends, tests, faults };
})();

const rowsBelow = (node) => tree.rows.slice(node, subtrees.ends[node]).filter((row) => row !== null);

function childrenOf(node) {
  const children = [];
  for (let child = node + 1; child < subtrees.ends[node]; child = subtrees.ends[child]) children.push(child);
  return children.sort((a, b) => subtrees.tests[a] - subtrees.tests[b]);
}

function sourceOf(line) {
  const [file, number] = line.source ?? [];
  return files[file]?.text[number - 1]?.trim() ?? "";
}

/** Which way a node's tests went from its parent. */
function turnOf(node) {
  const [from, to] = [tree.partings[tree.parents[node]], tree.arrivals[node]].map((line) => data.lines[line]);
  if (!to) return element("span.turn", "ends");
  if (to === from) return element("span.turn", "same line");
  const isNear = to.source && to.source[0] === from?.source?.[0];
  const label = `→ ${isNear ? to.source[1] : to.location}`;
  const turn = to.source
    ? link("a.turn", { view: "source", file: to.source[0], line: to.source[1] }, label)
    : element("span.turn", label);
  return withAttributes(turn, { title: sourceOf(to) });
}

function treeView() {
  const drawn = new Map();

  function drawLeaf(node) {
    const row = tree.rows[node];
    return element("div.row.leaf", element("span.toggle"), turnOf(node),
      testLink(row, "a.test", element("span.id", `test ${tests.ids[row]}`), element("code", tests.inputs[row]), outcomeBadge(row)));
  }

  function drawFork(node, name) {
    const [line, faults] = [data.lines[tree.partings[node]], subtrees.faults[node]];
    const toggle = withAttributes(element("button.toggle"), { "aria-expanded": false, "aria-label": "Branches" });
    const row = element("div.row.fork", toggle, name === undefined ? turnOf(node) : element("b", name),
      line && [locationLink(line.location, line.source), element("code", sourceOf(line))],
      link("a.badge.plain", { view: "tests", node }, counted(subtrees.tests[node], "test")),
      faults > 0 && link("a.badge.bad", { view: "tests", node, only: "findings" }, `${figure(faults)} failing`));
    row.addEventListener("click", ({ target }) => {
      if (!target.closest("a")) setOpen(node, toggle.ariaExpanded === "false");
    });
    return row;
  }

  function draw(node, name) {
    const item = element("div.node", tree.rows[node] === null ? drawFork(node, name) : drawLeaf(node));
    drawn.set(node, item);
    return item;
  }

  function setOpen(node, isOpen) {
    const item = drawn.get(node);
    if (!item.children[1]) item.append(element("div.children", batches(childrenOf(node), CHILDREN_AT_ONCE, (child) => draw(child))));
    item.firstChild.firstChild.ariaExpanded = isOpen;
    item.children[1].hidden = !isOpen;
  }

  function reveal(leaf) {
    const path = [];
    for (let node = leaf; tree.parents[node] !== null; node = tree.parents[node]) path.push(node);
    for (const node of path.reverse()) {
      setOpen(tree.parents[node], true);
      while (!drawn.has(node)) drawn.get(tree.parents[node]).lastChild.lastChild.click();
    }
    return drawn.get(leaf).firstChild;
  }

  const roots = tree.roots.map(([name, root]) => draw(root, name));
  const waiting = tree.roots.map(([, root]) => root);
  while (waiting.length && drawn.size < ROWS_AT_FIRST) {
    const node = waiting.shift();
    setOpen(node, true);
    waiting.push(...childrenOf(node).filter((child) => drawn.has(child) && tree.rows[child] === null));
  }
  let marked;
  return {
    node: element("div.pane",
      element("div.toolbar.stacked",
        remark("Each node is a line at which tests part, and each leaf is a test. An arrow gives the next line that they ran."),
        shortfall(tracedCount, "are in the tree")),
      element("div.scrolling", element("div.tree", roots))),
    show(place) {
      const leaf = leafOfRow[tests.ids.indexOf(Number(place.test))];
      marked?.classList.remove("marked");
      marked = leaf >= 0 ? reveal(leaf) : null;
      marked?.classList.add("marked");
      marked?.lastChild.firstChild.scrollIntoView({ block: "nearest", inline: "nearest" });
    },
  };
}
