// The pieces that views are made of. Text only ever enters the page as text nodes.

/** `selector` is `tag.class.class`. Children are nodes, strings or lists of them; others are skipped. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, children);
}

function fill(node, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node || typeof child === "string") fragment.append(child);
  }
  node.replaceChildren(fragment);
  return node;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function button(selector, onClick, ...children) {
  const node = element(selector, children);
  node.addEventListener("click", onClick);
  return node;
}

/** The address holds what is shown, so that links and the back button work. */
const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressOf(place) {
  const entries = Object.entries(place).filter(([, value]) => value !== undefined);
  return "#" + new URLSearchParams(entries);
}

/** A link to another view keeps the open test, and a link to a test keeps the view. */
function link(selector, place, ...children) {
  const node = withAttributes(element(selector, children), { href: addressOf(place) });
  node.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(place);
  });
  return node;
}

function go(place) {
  const now = currentPlace();
  history.pushState(null, "", addressOf({ ...(place.view ? { test: now.test } : now), ...place }));
  showPlace();
}

const numberFormat = new Intl.NumberFormat("en");
const figure = (number) => numberFormat.format(number);
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const seconds = (time) => `${time < 100 ? Number(time.toPrecision(2)) : figure(Math.round(time))} s`;
/** Rounded down, so that 100% means every line. */
const percent = (part, whole) => `${whole ? Math.floor((100 * part) / whole) : 100}%`;

const badge = (tone, text) => element(`span.badge.${tone}`, text);
const remark = (...children) => element("p.remark", children);
const field = (name, ...value) => [element("dt", name), element("dd", value)];

function command(text) {
  const code = element("code", text);
  const copy = button("button.copy", () => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(text).then(() => fill(copy, "Copied"), () => {});
  }, "Copy");
  return element("div.command", code, copy);
}

function table(headings, rows) {
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  return element("table", element("thead", row("th", headings)), element("tbody", rows.map((cells) => row("td", cells))));
}

/** Draws items a batch at a time, as the reader asks for them. */
function batches(items, size, draw, start = 0) {
  const drawn = items.slice(start, start + size).map((item, index) => draw(item, start + index));
  const left = items.length - start - size;
  if (left <= 0) return drawn;
  const more = button("button.more", () => more.replaceWith(...batches(items, size, draw, start + size)),
    `Show more (${figure(left)} left)`);
  return [...drawn, more];
}
