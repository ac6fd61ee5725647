// The frame of the page, and the choice of view. A view is built when it is first shown.

const VIEWS = {
  overview: ["Overview", overviewView],
  source: ["Source", sourceView],
  tree: ["Tree", treeView],
  tests: ["Tests", listView],
};

const built = new Map();
const stage = element("main");
const panel = element("aside.panel");
const tabs = Object.entries(VIEWS).map(([view, [label]]) => withAttributes(link("a", { view }, label), { id: `tab-${view}` }));

function header() {
  const tile = (value, label, tone = "plain") => element(`div.tile.${tone}`, element("b", value), element("span", label));
  const plural = (count, noun, tone) => tile(figure(count), count === 1 ? noun : `${noun}s`, tone);
  const builds = summary.portfolio?.map((member) => member.interp).join(", ") ?? summary.interp ?? "native program";
  const facts = [builds, summary.explore_s !== undefined && `explored for ${seconds(summary.explore_s)}`,
    summary.exhausted ? "exhausted" : "not exhausted"];
  return element("header",
    element("div.title", element("h1", data.title), remark(["chef-x86", ...facts].filter(Boolean).join(" · "))),
    element("div.tiles",
      plural(findings.length, "finding", findings.length ? "bad" : "good"),
      plural(testCount, "test"),
      measuredFiles.length > 0 && tile(percent(coveredLines, executableLines),
        `of ${figure(executableLines)} lines in ${counted(measuredFiles.length, "file")}`)),
    element("nav.tabs", tabs));
}

function showPlace() {
  const place = currentPlace();
  const name = Object.hasOwn(VIEWS, place.view) ? place.view : "overview";
  const row = tests.ids.indexOf(Number(place.test));
  panel.hidden = row < 0;
  fill(panel, row >= 0 && testPanel(row));
  if (!built.has(name)) {
    built.set(name, VIEWS[name][1]());
    stage.append(built.get(name).node);
  }
  for (const [other, { node }] of built) node.hidden = other !== name;
  for (const tab of tabs) tab.ariaCurrent = tab.id === `tab-${name}` ? "page" : null;
  built.get(name).show(place);
}

document.title = `${data.title} · chef-x86`;
document.body.append(header(), stage, panel);
addEventListener("popstate", showPlace);
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && !panel.hidden) go({ test: undefined });
});
showPlace();
