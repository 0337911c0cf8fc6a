// Each table sorts by the column whose title is pressed: rising first, and then falling.

const FIGURE = /^-?\d+(\.\d+)?( \[.*\])?$/; // A mean may have its interval after it.
const byText = new Intl.Collator(undefined, { numeric: true }).compare;
const byNumber = (one, other) => parseFloat(one) - parseFloat(other);

for (const table of document.querySelectorAll("table")) {
  const [head, ...body] = table.rows;
  const rows = body.filter((row) => row.cells.length === head.cells.length);
  for (const title of head.cells) {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    title.addEventListener("click", () => sortBy(title, rows));
  }
}

// Empty cells come last either way, and equal ones keep the order that the page began with.
function sortBy(title, rows) {
  const sign = title.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of title.parentNode.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const cells = rows.map((row) => ({ row, text: row.cells[title.cellIndex].textContent.trim() }));
  const compare = cells.every(({ text }) => !text || FIGURE.test(text)) ? byNumber : byText;
  cells.sort((a, b) => (a.text && b.text ? sign * compare(a.text, b.text) : !a.text - !b.text));
  title.parentNode.after(...cells.map(({ row }) => row));
}
