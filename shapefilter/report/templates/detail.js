// One shape close up, in the dialog of cards.html. Users' text is only ever set as text.

const KERNELS_SHOWN = 8;

const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const defectWords = (defects) => defects.map(({ words }) => words).join(", ");

// Shows `mark` on a card or on the dialog.
function pressTick(holder, mark) {
  holder.dataset.ticked = mark ?? "";
  for (const button of holder.querySelectorAll("[data-mark]")) {
    button.setAttribute("aria-pressed", button.dataset.mark === mark);
  }
}

class Detail {
  // `step` is called with -1 or 1. While the dialog is open, the browser's Back closes it.
  constructor(colours, step) {
    const dialog = (this.dialog = $("detail"));
    this.viewer = new Viewer($("view"), colours);
    if (history.state?.detail) history.replaceState(null, "");
    addEventListener("popstate", () => dialog.close());
    dialog.onclose = () => {
      if (!dialog.open && history.state?.detail) history.back();
    };
    dialog.onpointerdown = (event) => {
      if (event.target === dialog) dialog.close();
    };
    // Not on the dialog: the focus leaves it when the button that had it is hidden.
    document.addEventListener("keydown", (event) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!by || !dialog.open || event.altKey || event.metaKey) return;
      event.preventDefault();
      step(by);
    });
    $("previous").onclick = () => step(-1);
    $("following").onclick = () => step(1);
    $("close").onclick = () => dialog.close();
    $("function").onchange = () => this.showGraph();
  }

  // `load` promises the packed `model`, the whole mesh's `faces`, its `defects` and maybe `why`,
  // or else a `problem`.
  async show({ title, name, facts, load }) {
    const showing = (this.showing = {});
    $("detail-title").textContent = title;
    $("detail-name").textContent = name;
    $("detail-facts").textContent = facts.join(" · ");
    $("hint").textContent = "Drawing…";
    $("detail-defects").textContent = "";
    $("why").hidden = true;
    this.viewer.show(null);
    if (!this.dialog.open) {
      if (!history.state?.detail) history.pushState({ detail: true }, "");
      this.dialog.showModal();
    }
    const { model: text, faces, defects = [], why, problem } = await load();
    const model = text ? await unpack(text) : null;
    if (this.showing !== showing) return;
    if (model) $("detail-facts").textContent = [...facts, `${count(faces)} faces`].join(" · ");
    if (defects.length) $("detail-defects").textContent = `It has ${defectWords(defects)}.`;
    if (why) this.explain(why);
    const simplified = model && model.cornerSteps.length < 3 * faces;
    $("hint").textContent = model
      ? `${simplified ? "Simplified preview. " : ""}Drag to turn, scroll to zoom.`
      : `Not drawn: ${problem}`;
    this.viewer.show(model, defects.flatMap(({ spots }) => spots));
    this.showGraph();
  }

  // The nearest example's `name`, `picture` and way to `open` it, and the kernels' parts.
  explain({ name, picture, open, kernels }) {
    $("why").hidden = false;
    Object.assign($("nearest").firstChild, picture ? { src: picture } : {}, { hidden: !picture });
    $("nearest").lastChild.textContent = name;
    $("nearest").onclick = open;
    const largest = Math.max(...kernels.map(([, part]) => Math.abs(part))) || 1;
    $("kernels").replaceChildren(
      ...kernels.slice(0, KERNELS_SHOWN).flatMap(([kernel, part]) => {
        const bar = element("i");
        bar.style.width = `${(100 * Math.max(part, 0)) / largest}%`;
        const value = element("span", { className: "muted", textContent: part.toFixed(3) });
        return [element("span", { textContent: kernel.replace("_", " ") }), bar, value];
      }),
    );
  }

  showGraph() {
    const { viewer } = this;
    viewer.graph = $("function").value;
    const kinds = viewer.model?.graphs[viewer.graph]?.kinds ?? [];
    for (const entry of $("legend").children) entry.hidden = !kinds.includes(entry.dataset.kind);
    viewer.redraw();
  }
}
