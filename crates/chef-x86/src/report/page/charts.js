// Paths and coverage over time.

const CHART = { width: 440, height: 160, left: 60, right: 22, top: 10, bottom: 26 };
const CHART_SAMPLES = 400;
const MOST_CHART_MARKS = 50;

function shape(tag, attributes, ...children) {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), children);
}

/** Round values from 0 to `end`, a few of them. */
function ticks(end, smallestStep) {
  const decade = 10 ** Math.floor(Math.log10(end / 5));
  const step = Math.max(smallestStep, [1, 2, 5, 10].find((size) => size * decade >= end / 5) * decade);
  return Array.from({ length: Math.floor(end / step + 1e-9) + 1 }, (_, index) => index * step);
}

/** A count that grows by one at each of `times`. */
function growthChart(title, times) {
  const sorted = Float64Array.from(times).sort();
  const lastTest = tests.milliseconds.reduce((a, b) => Math.max(a, b), 1) / 1000;
  const end = Math.max(summary.explore_s ?? 0, lastTest);
  const total = sorted.length;
  const top = Math.max(total, 1) * 1.08;
  const x = (time) => CHART.left + ((CHART.width - CHART.left - CHART.right) * time) / end;
  const y = (count) => CHART.height - CHART.bottom - ((CHART.height - CHART.top - CHART.bottom) * count) / top;

  const countAt = [];
  let path = `M${x(0)},${y(0)}`;
  for (let sample = 0, seen = 0; sample <= CHART_SAMPLES; sample++) {
    const time = end * (sample / CHART_SAMPLES);
    while (seen < sorted.length && sorted[seen] <= time) seen++;
    countAt.push(seen);
    path += `H${x(time).toFixed(1)}V${y(seen).toFixed(1)}`;
  }
  const mark = ({ first, outcome }) => {
    const count = countAt[Math.ceil((timeOf(first) / end) * CHART_SAMPLES)] ?? total;
    const dot = shape("circle", { class: "mark", cx: x(timeOf(first)), cy: y(count), r: 4 },
      shape("title", {}, `${outcomeText(outcome)}, after ${seconds(timeOf(first))}`));
    dot.addEventListener("click", () => go({ test: tests.ids[first] }));
    return dot;
  };
  const label = `${title}: ${figure(total)} after ${seconds(end)}`;
  return element("figure.card",
    element("figcaption", title, element("b", figure(total))),
    shape("svg", { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": label },
      ticks(top, 1).map((count) => [
        shape("path", { class: "grid", d: `M${x(0)},${y(count)}H${x(end)}` }),
        shape("text", { x: CHART.left - 8, y: y(count) + 4, "text-anchor": "end" }, figure(count)),
      ]),
      ticks(end, 0.001).map((time) =>
        shape("text", { x: x(time), y: CHART.height - 6, "text-anchor": "middle" }, seconds(time))),
      shape("path", { class: "area", d: `${path}V${y(0)}H${x(0)}Z` }),
      shape("path", { class: "curve", d: path }),
      findings.slice(0, MOST_CHART_MARKS).map(mark)));
}

function charts() {
  const lineTimes = countedFiles.flatMap((file) => {
    const early = new Set(file.start_up);
    return Object.entries(file.reached).filter(([line]) => !early.has(Number(line))).map(([, row]) => timeOf(row));
  });
  const isPartial = !measuredFiles.length && tracedCount < testCount;
  const linesTitle = isPartial ? `Lines reached by ${counted(tracedCount, "traced test")}` : "Lines covered after start-up";
  return element("div.charts",
    growthChart("High-level paths", rowsWhere((row) => has(row, NEW_PATH)).map(timeOf)),
    files.length > 0 && growthChart(linesTitle, lineTimes));
}
