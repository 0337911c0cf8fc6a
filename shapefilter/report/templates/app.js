// The page of `shapefilter browse`. The server holds the truth, and each screen is asked from it.
// Users' text is only ever set as text.

const POLL_MILLISECONDS = 1000; // for other tabs' changes, and for the progress of reading
const KEYS = { y: "good", n: "bad", u: "unsure" };
const OPPOSITE = { good: "bad", bad: "good", unsure: "unsure" };
const WORDS = { good: "match", bad: "not a match", unsure: "unsure", null: "unjudged" };

const token = new URLSearchParams(location.search).get("token");
const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
const setText = (node, text) => node.textContent === text || (node.textContent = text);

let route = {}; // the `list`, and maybe a `query` or a `group`
let shown = { queries: [] }; // the server's latest answer
let cursor = 0; // a place in the list
let opened = null;
const selected = new Set();
const saving = new Map(); // marks that the server has not confirmed, by the shapes' ids
const scrolled = new Map();

// The server

function address(call, values = {}) {
  const given = Object.entries({ ...values, token }).filter(([, value]) => value !== undefined);
  return `/${call}?${new URLSearchParams(given)}`;
}

async function ask(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("shapefilter browse has stopped. Run it again, and open the address that it prints.");
  });
  if (response.ok) return response.json();
  throw Object.assign(new Error(await response.text()), { status: response.status });
}

const post = (call, values) => ask(address(call), { method: "POST", body: JSON.stringify(values) });

// A failed change stays on the page until the next one, and a failed look until the next look.
const problems = { change: "", look: "" };
function complain(kind, message) {
  problems[kind] = message;
  setText($("problem"), problems.change || problems.look);
  $("problem").hidden = !$("problem").textContent;
}

let changes = Promise.resolve();
let changing = 0;

// Changes reach the server in the order in which they were made.
function change(work, failure = "Not saved. ") {
  changing++;
  changes = changes
    .then(work)
    .then(() => complain("change", ""), (error) => complain("change", failure + error.message))
    .then(() => --changing || refresh());
  return changes;
}
addEventListener("beforeunload", (event) => changing && event.preventDefault());

let asked = 0;
let looking = 0;

async function refresh() {
  if (changing) return; // The last change asks when it is done.
  const [turn, { start, count }, { list, query, group }] = [++asked, grid.wanted(), route];
  looking++;
  try {
    const answer = await ask(address("screen", { listing: list, query, group, start, count }));
    if (turn !== asked || changing) return;
    shown = answer;
    saving.clear();
    complain("look", answer.problem ?? "");
    showHead();
    grid.show(list === "groups" ? list : "shapes", answer.cards, start, answer.total);
    if (route.scrollTop) $("scroller").scrollTop = route.scrollTop;
    route.scrollTop = 0;
    const now = grid.wanted();
    if (now.start !== start || now.count !== count) await refresh();
  } catch (error) {
    if (error.status === 404 && turn === asked) location.replace("#");
    else complain("look", error.message);
  } finally {
    looking--;
  }
}

function poll() {
  if (!looking && !changing && !document.hidden) refresh();
  setTimeout(poll, shown.shapes === undefined || shown.busy ? POLL_MILLISECONDS / 5 : POLL_MILLISECONDS);
}

function follow() {
  if (location.hash === route.hash) return;
  const given = new URLSearchParams(location.hash.slice(1));
  const [query, group] = [Number(given.get("query")) || undefined, given.get("group") ?? undefined];
  const list = given.get("list") ?? (query ? "unjudged" : group ? "group" : "groups");
  if (!route.query) scrolled.set(route.hash, $("scroller").scrollTop);
  route = { list, query, group, hash: location.hash, scrollTop: scrolled.get(location.hash) };
  cursor = 0;
  selected.clear();
  document.body.classList.toggle("in-query", Boolean(query));
  grid.show(list === "groups" ? list : "shapes", [], 0, 0);
  $("scroller").focus();
  refresh();
}

// Around the cards

function showHead() {
  const { complete, read, files, shapes, skipped, queries, review, total } = shown;
  $("reading").hidden = complete && !shown.busy;
  const part = shapes ? ` Showing the first ${count(shapes)}.` : "";
  const arranging = `Arranging ${counted(files, "shape")}.`;
  setText($("reading").firstChild, (read < files ? `Reading ${count(read)} of ${counted(files, "file")}.` : arranging) + part);
  Object.assign($("reading").lastChild, { max: files, value: read });
  if (complete && shown.busy) {
    setText($("reading").firstChild, `The vision model is looking at shapes: ${count(shown.looked)} so far. A first search may need a few hundred.`);
    $("reading").lastChild.removeAttribute("value");
  }
  setText($("to-all").lastChild, shapes ? count(shapes) : "");
  $("show-skipped").hidden = !skipped;
  setText($("show-skipped"), `${counted(skipped ?? 0, "file")} skipped`);
  $("to-groups").ariaCurrent = ["groups", "group"].includes(route.list);
  $("to-all").ariaCurrent = route.list === "all";
  $("no-queries").hidden = queries.length > 0 || shapes === undefined;
  while ($("queries").children.length > queries.length) $("queries").lastChild.remove();
  for (const [at, { id, name, found }] of queries.entries()) {
    const link = $("queries").children[at] ?? $("queries").appendChild($("to-all").cloneNode(true));
    link.removeAttribute("id");
    Object.assign(link, { href: `#query=${id}`, title: name, ariaCurrent: id === route.query });
    setText(link.firstChild, name);
    setText(link.lastChild, count(found));
  }
  const [heading, about] = {
    groups: ["Overview", `${counted(shapes ?? 0, "shape")} in ${counted(total, "group")}, largest first. Open one to see its members.`],
    group: [shown.title || "Similar shapes", `${counted(total, "shape")}, the most typical first. Any of them can start a query.`],
    all: ["All shapes", "Group by group. Any of them can start a query."],
  }[route.list] ?? [queryName(), review?.absent ? `Kept, but not in this collection: ${counted(review.absent, "judged file")}.` : ""];
  setText($("heading"), heading);
  setText($("about"), shapes === undefined ? "" : about);
  $("empty").hidden = total > 0;
  const none = route.list === "unjudged" ? "Every shape has been judged." : "There is nothing here.";
  setText($("empty"), shapes === undefined ? "The first shapes are on their way." : none);
  if (review) {
    showReview(review);
    showCues(review);
  }
}

const queryName = () => shown.queries.find(({ id }) => id === route.query)?.name ?? "";

function showReview({ counts, found, unfound, done: isDone, step }) {
  for (const tab of $("tabs").children) {
    const { list } = tab.dataset;
    Object.assign(tab, { href: `#query=${route.query}&list=${list}`, ariaCurrent: list === route.list });
    setText(tab.lastChild, count(counts[list]));
  }
  $("undo").disabled = step === null;
  const share = unfound === null ? 1 : unfound / (found + unfound || 1);
  const done = shown.complete && !shown.busy && isDone;
  const more = unfound < 0.5 ? "probably no more" : `probably about ${count(Math.round(unfound))} more`;
  let text = `${count(found)} found, and ${more}${shown.complete ? "" : " among those read so far"}.`;
  if (done) text += " Under 5% remain: you can stop.";
  else if (counts.unjudged && !counts.bad) text += " Until you rule a shape out, that may be far too few.";
  setText($("unfound"), unfound !== null ? text : shown.busy ? "Not ranked yet." : "Mark a match, and the rest will be ranked.");
  $("estimate").classList.toggle("done", done);
  $("meter").firstChild.style.width = `${100 * (1 - share)}%`;
}

// The cards

const pictureOf = (shape) => address("picture", { shape, query: route.query });

function make({ id, cover }) {
  const card = $(cover ? "group-card" : "shape-card").content.firstElementChild.cloneNode(true);
  for (const [at, image] of card.querySelectorAll("img").entries()) {
    const shape = cover ? cover[at] : id;
    if (shape) image.dataset.source = pictureOf(shape);
  }
  for (const control of [card, ...card.querySelectorAll("button")]) control.tabIndex = -1;
  return card;
}

function update({ card, id, name, label, size, score, copies }, place) {
  if (size) {
    card.href = `#group=${id}`;
    setText(card.querySelector("b"), name || counted(size, "shape"));
    setText(card.querySelector(".muted"), name ? counted(size, "shape") : "");
    return;
  }
  const [caption, letters] = [card.querySelector(".name"), [...label]];
  caption.title = name;
  setText(caption.firstChild, letters.slice(0, -8).join(""));
  setText(caption.lastChild, letters.slice(-8).join(""));
  card.querySelector(".open").ariaLabel = `Open ${label}`;
  const rank = route.list === "unjudged" && count(place + 1);
  setText(card.querySelector(".rank"), [rank, copies > 1 && `${count(copies)} copies`].filter(Boolean).join(" · "));
  setText(card.querySelector("b"), score === undefined ? "" : percent(score));
}

const percent = (chance) => `${Math.min(99, Math.round(100 * chance))}%`;
const isDrawn = ({ card }) => card.querySelector("img[src]")?.complete ?? !card.querySelector("img");

// A screenful takes in only shapes that the user has been shown.
const screenful = () => grid.onScreen().filter((item) => isDrawn(item) && !saving.has(item.id));

function showMarks() {
  const visible = grid.onScreen();
  if (!opened && visible.length) {
    cursor = Math.max(visible[0].place, Math.min(cursor, visible.at(-1).place));
  }
  const seen = screenful();
  for (const item of grid.items) {
    const { card, id, mark, place } = item;
    card.classList.toggle("current", place === cursor);
    card.classList.toggle("saving", saving.has(id));
    card.classList.toggle("selected", selected.has(id));
    card.classList.toggle("on-screen", seen.includes(item));
    card.querySelector(".select")?.setAttribute("aria-pressed", selected.has(id));
    pressTick(card, saving.has(id) ? saving.get(id) : mark);
  }
  $("for-selection").hidden = $("but-selection").hidden = !selected.size;
  $("for-screen").querySelector(".ticks").hidden = selected.size > 0;
  setText($("for-selection").firstChild, `${count(selected.size)} selected`);
  setText($("for-screen").firstElementChild, `${selected.size ? "Of" : "All"} ${count(seen.length)} on screen`);
  for (const button of $("for-screen").querySelectorAll("button")) button.disabled = !seen.length;
}

// Once the pictures are there, the cards on screen are checked for defects, one at a time.
let checking = false;
async function checkCards() {
  if (checking || grid.loading || changing || opened) return;
  const item = grid.onScreen().find(({ card, cover }) => !cover && !card.dataset.checked);
  if (!item) return;
  checking = true;
  const defects = await ask(address("defects", { shape: item.id, query: route.query })).catch(() => []);
  setText(item.card.querySelector(".defects"), defectWords(defects));
  [item.card.dataset.checked, checking] = [true, false];
  checkCards();
}

const grid = new Grid({ make, update, onmove: refresh, ondrawn: () => (showMarks(), checkCards()) });

// Judging

function judge(marks) {
  const { query } = route;
  const values = Object.values(marks);
  if (!query || !values.length) return changes;
  for (const [id, mark] of Object.entries(marks)) {
    saving.set(id, mark);
    selected.delete(id);
  }
  $("status").textContent = "Saving…";
  showMarks();
  return change(async () => {
    try {
      await post("judge", { query, marks });
    } catch (error) {
      $("status").textContent = "";
      for (const id of Object.keys(marks)) saving.delete(id);
      showMarks();
      throw error;
    }
    const parts = [...new Set(values)].map((mark) => `${values.filter((v) => v === mark).length} as ${WORDS[mark]}`);
    $("status").textContent = `Saved ${parts.join(", ")}.`;
  });
}

const all = (ids, mark) => Object.fromEntries([...ids].map((id) => [id, mark]));

// The same mark again takes it back.
const judgeOne = ({ id, mark: old }, mark) => judge({ [id]: mark === old ? null : mark });

function judgeScreen(mark) {
  judge({ ...all(screenful().map(({ id }) => id), mark), ...all(selected, OPPOSITE[mark]) });
}

function undo() {
  const { query } = route;
  return change(async () => {
    const { review } = await ask(address("screen", { listing: "good", query, count: 0 }));
    if (review.step !== null) await post("undo", { query, step: review.step });
    $("status").textContent = review.step === null ? "Nothing to undo." : "Undone.";
  });
}

function startQuery({ id }) {
  change(async () => {
    const target = `#query=${await post("start", { shape: id, query: route.query })}`;
    if (opened) location.replace(target);
    else location.assign(target);
    follow();
  });
}

// One shape, close up

const detail = new Detail(JSON.parse($("colours").value), (by) => openAt(cursor + by));
$("detail").addEventListener("close", () => {
  if ($("detail").open) return;
  opened = null;
  $("scroller").focus();
});

async function openAt(place) {
  if (!grid.total) return $("detail").close();
  cursor = Math.max(0, Math.min(place, grid.total - 1));
  grid.reveal(cursor);
  if (!grid.at(cursor)) await refresh();
  if (grid.at(cursor)) open(grid.at(cursor));
}

function open(item) {
  const { id, name, place, mark, score, copies } = (opened = item);
  const facts = [score !== undefined && `${percent(score)} chance to match`, copies > 1 && `${count(copies)} copies`];
  async function load() {
    const found = await ask(address("close_up", { shape: id, query: route.query })).catch(
      (error) => ({ problem: error.message }),
    );
    const { nearest, kernels } = found.why ?? {};
    const why = nearest && { kernels, name: nearest.name, picture: pictureOf(nearest.id), open: () => open(nearest) };
    return { ...found, why };
  }
  const title = place === undefined ? "Example" : `${count(place + 1)} of ${count(grid.total)}`;
  detail.show({ title, name, facts: facts.filter(Boolean), load });
  pressTick($("detail"), mark);
  showMarks();
}

// The shape leaves its list, and the dialog goes on to the one that takes its place.
async function judgeOpened(mark) {
  if (saving.has(opened.id)) return;
  pressTick($("detail"), mark);
  await judgeOne(opened, mark);
  if (opened && problems.change) $("detail").close();
  else if (opened) openAt(cursor);
}

// The mouse and the keyboard

function select(item, run) {
  const [from, to] = [Math.min(cursor, item.place), Math.max(cursor, item.place)];
  if (run) for (const { id, place } of grid.items) place >= from && place <= to && selected.add(id);
  else if (!selected.delete(item.id)) selected.add(item.id);
}

document.addEventListener("click", (event) => {
  const { target, shiftKey, ctrlKey, metaKey } = event;
  const within = (selector) => target.closest(selector);
  const item = grid.items.find(({ card }) => card === within(".card"));
  const mark = within("[data-mark]")?.dataset.mark;
  // The second click of a double one would fall on whatever has moved under the pointer.
  if (event.detail > 1 && (mark || within(".similar"))) return;
  if (within(".similar")) startQuery(item ?? opened);
  else if (mark && within("#detail")) judgeOpened(mark);
  else if (mark && within("#for-screen")) judgeScreen(mark);
  else if (mark && within("#for-selection")) judge(all(selected, mark));
  else if (mark) saving.has(item.id) || judgeOne(item, mark);
  else if (item && route.query && (within(".select") || shiftKey || ctrlKey || metaKey)) select(item, shiftKey);
  else if (within(".open")) open(item);
  if (item) cursor = item.place;
  if (!opened && (item || within("footer"))) $("scroller").focus();
  showMarks();
});
$("undo").onclick = undo;

document.addEventListener("keydown", (event) => {
  const { key, shiftKey, ctrlKey, metaKey, altKey, repeat, target } = event;
  const letter = key.toLowerCase();
  const mark = route.query && KEYS[letter];
  if (document.querySelector(".sheet[open]") || target === $("words") || altKey || ((ctrlKey || metaKey) && letter !== "z")) return;
  // While a judgement is on its way, the keys go on to the next shape.
  const item = opened ?? grid.items.find(({ id, place }) => place >= cursor && !saving.has(id));
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -grid.columns, ArrowDown: grid.columns }[key];
  const onGrid = !opened && !target.closest("button, a:not(.card)");
  if (repeat && (mark || letter === "z" || letter === "f")) event.preventDefault();
  else if (mark && opened) judgeOpened(mark);
  else if (mark && shiftKey) judgeScreen(mark);
  else if (mark && selected.size) judge(all(selected, mark));
  else if (mark) item && judgeOne(item, mark);
  else if (letter === "z" && route.query && !shiftKey) undo().then(() => opened && openAt(cursor));
  else if (letter === "f" && item) startQuery(item);
  else if (by && !opened) {
    cursor = Math.max(0, Math.min(cursor + by, grid.total - 1));
    grid.reveal(cursor);
    $("scroller").classList.add("keyed");
    $("scroller").focus();
  } else if (key === "Enter" && onGrid && item) item.cover ? item.card.click() : open(item);
  else if (key === " " && onGrid && item && route.query) select(item, false);
  else if (key === "Escape" && !opened) selected.clear();
  else if (key === "/" && !opened) $("words").select();
  else if (key === "?" && !opened) $("keys").showModal();
  else return;
  event.preventDefault();
  showMarks();
});

addEventListener("hashchange", follow);
document.addEventListener("visibilitychange", refresh);
follow();
poll();
