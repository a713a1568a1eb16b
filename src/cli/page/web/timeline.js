// The part of the run that is in view, and the ways to change it.

class Timeline {
  static closest = 20; // nanoseconds

  start = 0;
  end = Math.max(run.duration, 1);
  mode = "codelets";

  #whole = this.end;
  #box = byId("timeline");
  #canvas = this.#box.querySelector("canvas");
  #painter = new Painter(this.#canvas);
  #pointers = new Map(); // where each finger or button that is down was last seen
  #isPending = false;

  constructor(rows) {
    this.rows = rows;
    this.#box.firstElementChild.style.height = `${axisHeight + rows.at(-1).top + rows.at(-1).height}px`;
    this.#listenToButtons();
    this.#listenToPointers();
    this.#box.addEventListener("keydown", (event) => this.#onKey(event));
    this.#box.addEventListener("scroll", () => this.#redraw());
    new ResizeObserver(() => this.#redraw()).observe(this.#box);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
    this.setMode(this.mode);
    this.draw();
  }

  get #gutter() {
    return this.#box.clientWidth < 600 ? 84 : 112;
  }

  get #timePerPixel() {
    return (this.end - this.start) / Math.max(1, this.#box.clientWidth - this.#gutter);
  }

  draw() {
    const { clientWidth: width, clientHeight: height, scrollTop: scroll } = this.#box;
    const { start, end, mode } = this;
    this.#canvas.style.height = `${height}px`;
    this.#painter.paint(this.rows, { start, end, mode, width, height, scroll, gutter: this.#gutter });
  }

  /** Shows as much of this stretch as is within the run. */
  show(start, length) {
    const shown = Math.min(Math.max(length, Timeline.closest), this.#whole);
    this.start = Math.max(0, Math.min(start, this.#whole - shown));
    this.end = this.start + shown;
    this.#redraw();
  }

  zoom(factor, around = (this.start + this.end) / 2) {
    const length = Math.max((this.end - this.start) / factor, Timeline.closest);
    this.show(around - ((around - this.start) * length) / (this.end - this.start), length);
  }

  move(pixels) {
    this.show(this.start + pixels * this.#timePerPixel, this.end - this.start);
  }

  setMode(mode) {
    this.mode = mode;
    for (const choice of byId("modes").children) choice.setAttribute("aria-pressed", choice.value === mode);
    byId("legend").replaceChildren(...keys(legendFor(mode)));
    this.#redraw();
  }

  /** Brings a task on the critical path into view. */
  reveal(start, length) {
    this.setMode("path");
    this.show(start - 2 * length, 5 * length);
    this.#box.scrollIntoView({ block: "center" });
  }

  #redraw() {
    if (this.#isPending) return;
    this.#isPending = true;
    requestAnimationFrame(() => {
      this.#isPending = false;
      this.draw();
    });
  }

  #timeAt(clientX) {
    return this.start + (clientX - this.#canvas.getBoundingClientRect().left - this.#gutter) * this.#timePerPixel;
  }

  #listenToButtons() {
    for (const choice of byId("modes").children) choice.addEventListener("click", () => this.setMode(choice.value));
    byId("zoom-in").addEventListener("click", () => this.zoom(2));
    byId("zoom-out").addEventListener("click", () => this.zoom(1 / 2));
    byId("zoom-all").addEventListener("click", () => this.show(0, Infinity));
  }

  #listenToPointers() {
    const on = (type, listener) => this.#canvas.addEventListener(type, listener, { passive: false });
    on("wheel", (event) => this.#onWheel(event));
    on("dblclick", (event) => this.zoom(event.shiftKey ? 1 / 4 : 4, this.#timeAt(event.clientX)));
    on("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#pointers.set(event.pointerId, event.clientX);
      this.#canvas.setPointerCapture(event.pointerId);
      this.#explain(event);
    });
    on("pointermove", (event) => (this.#pointers.has(event.pointerId) ? this.#drag(event) : this.#explain(event)));
    for (const type of ["pointerup", "pointercancel"]) on(type, (event) => this.#pointers.delete(event.pointerId));
    on("pointerleave", (event) => (byId("tooltip").hidden = event.pointerType !== "touch" || byId("tooltip").hidden));
    addEventListener("scroll", () => (byId("tooltip").hidden = true), true);
  }

  /** Plain scrolling is left to the page. A pinch on a touchpad arrives as scrolling with Ctrl. */
  #onWheel(event) {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16;
    if (event.ctrlKey || event.metaKey) {
      this.zoom(2 ** Math.max(-0.5, Math.min(0.5, (-event.deltaY * unit) / 50)), this.#timeAt(event.clientX));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.move((event.deltaX || event.deltaY) * unit);
    } else {
      return;
    }
    byId("tooltip").hidden = true;
    event.preventDefault();
  }

  #drag({ pointerId, clientX }) {
    const from = this.#pointers.get(pointerId);
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    this.#pointers.set(pointerId, clientX);
    byId("tooltip").hidden = true;
    if (other === undefined) return this.move(from - clientX);
    this.zoom(Math.max(10, Math.abs(clientX - other)) / Math.max(10, Math.abs(from - other)), this.#timeAt(other));
  }

  #onKey(event) {
    const actions = {
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(1 / 2),
      "0": () => this.show(0, Infinity),
      ArrowLeft: () => this.move(-100),
      ArrowRight: () => this.move(100),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    actions[event.key]();
    event.preventDefault();
  }

  #explain({ clientX, clientY }) {
    const y = clientY - this.#canvas.getBoundingClientRect().top - axisHeight;
    const depth = y + this.#box.scrollTop;
    const row = this.rows.find(({ top, height }) => depth >= top && depth < top + height);
    const time = this.#timeAt(clientX);
    const lines = row && y >= 0 && time >= this.start ? describePoint(row, depth - row.top, time, this.#timePerPixel) : [];
    const tooltip = byId("tooltip");
    tooltip.replaceChildren(...lines.map((line) => element("p", "", line)));
    tooltip.hidden = lines.length === 0;
    tooltip.style.left = "0"; // so that it is measured at its full width
    tooltip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${Math.min(clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
  }
}
