// The pieces that the page is made of. Strings only ever become text nodes, so no name is taken for markup.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const note = (text) => element("p", "note", text);

function button(text, onClick) {
  const node = element("button", "", text);
  node.addEventListener("click", onClick);
  return node;
}

function painted(className, colour) {
  const node = element("span", className);
  node.style.background = `var(--${colour})`;
  return node;
}

const keyed = ({ colour, label }) => element("span", "", painted("swatch", colour), label);

/** One bar, in which each of `parts` has its `value` out of `whole`. */
function stack(parts, whole) {
  const pieces = parts.filter((part) => part.value > 0).map(({ colour, label, value }) => {
    const piece = painted("", colour);
    piece.style.width = `${(100 * value) / whole}%`;
    piece.title = `${label}: ${durationText(value)}`;
    return piece;
  });
  return element("div", "stack", ...pieces);
}

/** The entries of a legend. With `whole`, each shows its share of that. */
function keys(parts, whole) {
  return parts.map((part) => {
    const key = element("li", "", keyed(part));
    if (whole !== undefined) key.append(element("b", "", percentText(part.value, whole)));
    if (part.meaning) key.title = part.meaning;
    return key;
  });
}

/** Each column is a heading, a class, and a function from an item to its cell. Long tables start folded. */
function table(columns, items) {
  const folded = 20;
  const row = (item) => element("tr", "", ...columns.map(([, type, cell]) => element("td", type, cell(item))));
  const head = element("tr", "", ...columns.map(([heading, type]) => element("th", type, heading)));
  const body = element("tbody", "", ...items.slice(0, folded).map(row));
  const box = element("div", "scroll", element("table", "", element("thead", "", head), body));
  if (items.length > folded) {
    box.append(button(`Show all ${countText(items.length)}`, (event) => {
      for (const item of items.slice(folded)) body.append(row(item));
      event.target.remove();
    }));
  }
  return box;
}
