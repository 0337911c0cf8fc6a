// A list of any length, of which only the rows near the screen exist. Pictures load as they are seen.

const SPARE_ROWS = 2; // above and below the screen
const CARDS_KEPT = 800;
const PICTURES_AT_ONCE = 2; // More would keep a judgement waiting for a connection, or for a core.
const SEEN_SHARE = 0.75; // of a card's height, for it to count as on screen

class Grid {
  // `make` gives an item's card, `update` keeps it current, and `onmove` asks for other items.
  constructor({ make, update, onmove, ondrawn }) {
    Object.assign(this, { make, update, onmove, ondrawn });
    Object.assign(this, { items: [], start: 0, total: 0, columns: 1, rowHeight: 200, loading: 0 });
    this.cards = new Map();
    const moved = () => {
      const before = this.columns;
      this.layOut();
      const { start, count } = this.wanted();
      const lacking = start < this.start || Math.min(start + count, this.total) > this.end;
      if (lacking || before !== this.columns) this.onmove();
    };
    $("scroller").onscroll = moved;
    new ResizeObserver(moved).observe($("scroller"));
  }

  get end() {
    return this.start + this.items.length;
  }

  at(place) {
    return this.items[place - this.start];
  }

  wanted() {
    const { scrollTop, clientHeight } = $("scroller");
    const first = Math.max(0, Math.floor(scrollTop / this.rowHeight) - SPARE_ROWS);
    const rows = Math.ceil(clientHeight / this.rowHeight) + 2 * SPARE_ROWS + 1;
    return { start: first * this.columns, count: rows * this.columns };
  }

  show(kind, items, start, total) {
    Object.assign(this, { items, start, total });
    $("grid").classList.toggle("groups", kind === "groups");
    for (const [at, item] of items.entries()) {
      const key = `${kind} ${item.cover ?? item.id}`;
      item.card = this.cards.get(key) ?? this.make(item);
      this.cards.delete(key);
      this.cards.set(key, item.card);
      this.update(item, (item.place = start + at));
    }
    for (const key of [...this.cards.keys()].slice(0, -CARDS_KEPT)) this.cards.delete(key);
    const { children } = $("grid");
    // A card that is put back between a press and its release would lose the click.
    if (children.length !== items.length || items.some(({ card }, at) => card !== children[at])) {
      $("grid").replaceChildren(...items.map(({ card }) => card));
    }
    this.layOut();
  }

  layOut() {
    const style = getComputedStyle($("grid"));
    const card = $("grid").firstElementChild;
    this.columns = style.gridTemplateColumns.split(" ").length;
    if (card) this.rowHeight = card.getBoundingClientRect().height + parseFloat(style.rowGap);
    $("extent").style.height = `${Math.ceil(this.total / this.columns) * this.rowHeight}px`;
    $("grid").style.top = `${Math.floor(this.start / this.columns) * this.rowHeight}px`;
    this.loadPictures();
    this.ondrawn();
  }

  onScreen() {
    const { top, bottom } = $("scroller").getBoundingClientRect();
    return this.items.filter(({ card }) => {
      const box = card.getBoundingClientRect();
      return Math.min(box.bottom, bottom) - Math.max(box.top, top) >= SEEN_SHARE * box.height;
    });
  }

  reveal(place) {
    const { scrollTop, clientHeight } = $("scroller");
    const top = Math.floor(place / this.columns) * this.rowHeight;
    $("scroller").scrollTop = Math.min(top, Math.max(scrollTop, top + this.rowHeight + 8 - clientHeight));
  }

  // An image waits with its address in `data-source`. Those on screen go first, and large ones.
  loadPictures() {
    const waiting = [this.onScreen(), this.items].flatMap((items) => {
      const find = (which) => items.flatMap(({ card }) => [...card.querySelectorAll(`img[data-source]${which}`)]);
      return [...find(":first-child"), ...find("")];
    });
    for (const image of [...new Set(waiting)].slice(0, PICTURES_AT_ONCE - this.loading)) {
      this.loading++;
      image.onload = image.onerror = ({ type }) => {
        this.loading--;
        if (type === "error") image.replaceWith(element("span", { className: "missing muted", textContent: "Not drawn" }));
        this.loadPictures();
        this.ondrawn();
      };
      image.src = image.dataset.source;
      delete image.dataset.source;
    }
  }
}
