// The ranking page. Users' text reaches it already quoted, and is only ever set as text.

const BINS = 48;
const LINEAR_UP_TO = 20;

const data = await unpack($("data").value);
const { scores, shapes } = data;
const fixed = (score) => score.toFixed(data.digits);
const cards = [...document.querySelectorAll(".card")];
const drawn = cards.map((card) => Object.assign(shapes[card.dataset.shape], { card }));
const candidates = drawn.filter((shape) => shape.rank !== null);

// Ticks, by the shapes' keys. Examples start ticked.
const given = new Map(shapes.filter((shape) => shape.mark).map((shape) => [shape.key, shape.mark]));
let marks = new Map(given);
let threshold = data.threshold;
let typed = false; // whether the threshold is to be compared with the scores as they are shown
let opened = null;
let stepsFrom = null; // A look at the nearest example keeps the place among the candidates.

// The tab keeps the ticks and the threshold through a reload, Back and Forward, where it may.
function withStorage(use) {
  try {
    return use(sessionStorage, `shapefilter ${data.id}`);
  } catch {
    return null;
  }
}

// The histogram and the threshold

const low = Math.min(scores.at(-1) ?? 0, threshold);
const span = 1.02 * (Math.max(scores[0] ?? 1, threshold) - low) || 1;
const bars = drawHistogram();

function drawHistogram() {
  const counts = Array(BINS).fill(0);
  for (const score of scores) counts[Math.floor((BINS * (score - low)) / span)]++;
  const most = Math.max(...counts, 1);
  const height = most > LINEAR_UP_TO ? Math.log1p : Number;
  $("scale").textContent = most > LINEAR_UP_TO ? "counts on a log scale" : "";
  $("low").textContent = fixed(low);
  $("high").textContent = fixed(low + span);
  // The slider rounds its value, which must not lift it above the lowest score.
  Object.assign($("slider"), { min: low - 1e-9 * span, max: low + span });
  return counts.map((number, bin) => {
    const title = `${count(number)} from ${fixed(low + (span * bin) / BINS)}`;
    const bar = element("div", { title });
    bar.style.height = `${(100 * height(number)) / height(most)}%`;
    $("cut").before(bar);
    return bar;
  });
}

function acceptedCount() {
  const first = scores.findIndex((score) => (typed ? Number(fixed(score)) : score) < threshold);
  return first < 0 ? scores.length : first;
}

function setThreshold(value, inTheBox = false) {
  threshold = value;
  typed = inTheBox && Number(fixed(value)) === value;
  const accepted = acceptedCount();
  const share = Math.max(0, Math.min(1, (threshold - low) / span));
  if (!inTheBox) $("threshold").value = fixed(threshold);
  $("slider").value = threshold;
  $("accepted").textContent = count(accepted);
  $("reset").hidden = threshold === data.threshold;
  $("cut").style.left = `${100 * share}%`;
  bars.forEach((bar, bin) => bar.style.setProperty("--cut", `${100 * (share * BINS - bin)}%`));
  for (const { card, rank } of candidates) card.classList.toggle("rejected", rank >= accepted);
  const first = candidates.find(({ rank }) => rank >= accepted);
  $("below").hidden = !first;
  first?.card.before($("below"));
  showTicks();
}

$("slider").oninput = () => setThreshold($("slider").valueAsNumber);
$("threshold").oninput = () => $("threshold").value && setThreshold($("threshold").valueAsNumber, true);
$("reset").onclick = () => setThreshold(data.threshold);

// Ticks, the next command and the selection

// One shape for each key, which is a file if any of its copies is.
const distinct = [...new Set(shapes.map((shape) => shape.key))].map((key) => {
  const copies = shapes.filter((shape) => shape.key === key);
  return copies.find((shape) => shape.words) ?? copies[0];
});
const isChanged = ({ key }) => marks.get(key) !== given.get(key);
const isCutMoved = () => Boolean(data.command?.cut) && threshold !== data.threshold;

// Once an example changes sides, the command lists them afresh: it may have come from a folder.
function nextCommand(shell) {
  const afresh = data.command.bare && distinct.some((shape) => given.has(shape.key) && isChanged(shape));
  const added = distinct
    .filter((shape) => shape.words && marks.has(shape.key) && (afresh || isChanged(shape)))
    .map((shape) => shape.words[marks.get(shape.key)][shell]);
  const cut = isCutMoved() ? String(Number(threshold.toPrecision(6))) : data.command.chosenCut;
  if (cut) added.push(data.command.cut[shell], cut);
  return [data.command[afresh ? "bare" : "given"][shell], ...added].join(" ");
}

// The ranks that the CSV file holds, each with its tick.
function selection() {
  const accepted = acceptedCount();
  const ticks = new Map();
  for (const [rank, key] of data.ticked) ticks.set(rank, ticks.get(rank) ?? marks.get(key));
  return [...scores.keys()]
    .filter((rank) => (ticks.get(rank) ? ticks.get(rank) === "good" : rank < accepted))
    .map((rank) => [rank, ticks.get(rank) ?? ""]);
}

function showTicks() {
  for (const { card, key } of drawn) pressTick(card, marks.get(key));
  if (opened) pressTick($("detail"), marks.get(opened.key));
  withStorage((storage, id) => storage.setItem(id, JSON.stringify([[...marks], threshold, typed])));

  const changed = distinct.some(isChanged);
  const ticked = (mark) => [...marks.values()].filter((other) => other === mark).length;
  const lacksExample = data.command?.bare && data.command.needsExample && !ticked("good");
  let status = `Tick shapes as good or bad to ${data.command ? "get a better ranking" : "adjust the selection"}.`;
  if (changed) status = `${ticked("good")} good, ${ticked("bad")} bad.`;
  if (changed && data.command) {
    status += lacksExample ? " Tick at least one good shape." : " Run this in the same folder as before.";
  }
  $("status").textContent = status;
  $("clear").hidden = !changed;
  $("next").hidden = !(changed || isCutMoved()) || !data.command || lacksExample;
  $("command").textContent = $("next").hidden ? "" : nextCommand($("shell").value);
  $("copy").textContent = "Copy";
  $("export").textContent = `Export ${count(selection().length)} as CSV`;
}

function tick({ key }, mark) {
  if (marks.get(key) !== mark) marks.set(key, mark);
  // A command that does not name the examples has no way to drop one.
  else if (given.has(key) && !data.command?.bare) marks.set(key, given.get(key));
  else marks.delete(key);
  showTicks();
}

$("shell").onchange = showTicks;
$("clear").onclick = () => {
  marks = new Map(given);
  showTicks();
};
$("copy").onclick = async () => {
  getSelection().selectAllChildren($("command"));
  try {
    await navigator.clipboard.writeText($("command").textContent);
    $("copy").textContent = "Copied";
  } catch {
    $("copy").textContent = "Selected: now copy it";
  }
};
$("export").onclick = () => {
  const lines = selection().map(([rank, mark]) => `${data.rows[rank]},${mark}\n`);
  // Without a byte order mark, Excel would not read the names as UTF-8.
  const file = new Blob(["\ufeffpath,score,ticked\n", ...lines], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "selection.csv" }).click();
};

// One shape, close up

const detail = new Detail(data.colours, (by) => {
  open(drawn.at((drawn.indexOf(stepsFrom) + by) % drawn.length));
});

function open(shape, from = shape) {
  [opened, stepsFrom] = [shape, from];
  const { name, rank, faces, defects, problem, kernels, card } = shape;
  let [title, facts] = [shape.mark === "good" ? "Example" : "Counter-example", []];
  if (rank !== null) {
    title = `${count(rank + 1)} of ${count(scores.length)}`;
    facts = [`Score ${fixed(scores[rank])}`, rank < acceptedCount() ? "accepted" : "not accepted"];
  }
  const example = shapes[shape.nearest];
  const why = kernels && {
    kernels,
    name: example.name,
    picture: example.card?.querySelector("img")?.src,
    open: () => example.card && open(example, shape),
  };
  $("detail").querySelector(".ticks").hidden = !card.querySelector(".ticks");
  detail.show({ title, name, facts, load: () => ({ model: card.dataset.model, faces, defects, why, problem }) });
  showTicks();
}

document.onclick = ({ target }) => {
  const shape = shapes[target.closest(".card")?.dataset.shape] ?? opened;
  const mark = target.closest("[data-mark]")?.dataset.mark;
  if (mark) tick(shape, mark);
  else if (target.closest(".open")) open(shape);
};

const kept = withStorage((storage, id) => JSON.parse(storage.getItem(id)));
if (kept) [marks, threshold, typed] = [new Map(kept[0]), kept[1], kept[2]];
$("threshold").value = fixed(threshold);
setThreshold(threshold, typed);
