// Puts grips on the chosen job's bar, for its time limit and its width. The edit is made when one is let go.

/** @typedef {{ job: string, limit?: number, width: number, unit: string, per_node: number }} Shape */
/** @typedef {{ Limit: number } | { Width: number }} Change */

/** In minutes. A limit snaps to the first of these that is some pixels long. */
const STEPS = [1, 5, 15, 30, 60, 180, 360, 720, 1440];
const STEP_PIXELS = 5;

/** @param {number} minutes */
function duration(minutes) {
  const parts = [`${Math.floor(minutes / 1440)} d`, `${Math.floor(minutes / 60) % 24} h`, `${minutes % 60} min`];
  return parts.filter((part) => !part.startsWith("0")).join(" ");
}

/** @param {string} className */
const part = (className) => Object.assign(document.createElement("div"), { className });

/**
 * @param {HTMLElement} element It lies over the figure before it, whose drawing is replaced at each change.
 * @param {Shape} shape
 * @param {[number, number]} scale The seconds across the drawing, and the nodes down it.
 * @param {(change: Change) => void} drop
 */
export function watchGrips(element, shape, [seconds, nodes], drop) {
  const figure = /** @type {Element} */ (element.previousElementSibling);
  const [outline, end, side, label] = ["outline", "grip limit", "grip width", "value"].map(part);
  end.title = "Drag to change the time limit";
  side.title = `Drag to change the number of ${shape.unit}s`;
  outline.append(end, side, label);
  element.replaceChildren(outline);
  let [bar, plot] = [new DOMRect(), new DOMRect()];

  function place(wider = 0, taller = 0) {
    const origin = element.getBoundingClientRect();
    const [left, top, width, height] = [bar.left - origin.left, bar.top - origin.top, bar.width + wider, bar.height + taller];
    outline.style.cssText = `left: ${left}px; top: ${top}px; width: ${Math.max(width, 2)}px; height: ${Math.max(height, 2)}px`;
  }

  function find() {
    const boxes = [...figure.querySelectorAll(`[data-job="${CSS.escape(shape.job)}"] > path`)].map((path) => path.getBoundingClientRect());
    // A running job's past and its limit are two bars side by side.
    const last = boxes.reduce((one, other) => (other.right >= one.right ? other : one), new DOMRect());
    const before = boxes.filter((box) => Math.abs(box.right - last.left) < 3 && Math.abs(box.top - last.top) < 3);
    const left = Math.min(last.left, ...before.map((box) => box.left));
    bar = new DOMRect(left, last.top, last.right - left, last.height);
    plot = figure.querySelector("[data-plot]")?.getBoundingClientRect() ?? plot;
    outline.hidden = boxes.length === 0;
    end.hidden = shape.limit === undefined || bar.right > plot.right - 1;
    place();
  }

  /** @typedef {(across: number, down: number) => { change?: Change, words: string, growth: [number, number] }} Reading */

  /** @type {Reading} */
  function limitAt(across) {
    const [old, perPixel] = [(shape.limit ?? 0) / 60, seconds / 60 / plot.width];
    const step = STEPS.find((step) => step >= STEP_PIXELS * perPixel) ?? 1440;
    const minutes = Math.abs(across) < STEP_PIXELS ? old : Math.max(Math.round((old + across * perPixel) / step), 1) * step;
    return { change: minutes === old ? undefined : { Limit: minutes * 60 }, words: duration(minutes), growth: [(minutes - old) / perPixel, 0] };
  }

  /** @type {Reading} */
  function widthAt(_, down) {
    const perPixel = (nodes * shape.per_node) / plot.height;
    const width = Math.max(shape.width + Math.round(down * perPixel), 1);
    const words = `${width} ${shape.unit}${width === 1 ? "" : "s"}`;
    return { change: width === shape.width ? undefined : { Width: width }, words, growth: [0, (width - shape.width) / perPixel] };
  }

  let drag = new AbortController();
  function letGo() {
    drag.abort();
    label.textContent = "";
    outline.classList.remove("dragged");
    find();
  }

  /**
   * @param {HTMLElement} grip
   * @param {Reading} read
   */
  function follow(grip, read) {
    grip.addEventListener("pointerdown", (down) => {
      if (down.button !== 0) return;
      // Or the timeline would move along.
      down.stopPropagation();
      down.preventDefault();
      letGo();
      grip.setPointerCapture(down.pointerId);
      outline.classList.add("dragged");
      drag = new AbortController();
      const options = { signal: drag.signal };
      const show = (/** @type {PointerEvent} */ { clientX, clientY }) => {
        const { change, words, growth } = read(clientX - down.clientX, clientY - down.clientY);
        label.textContent = words;
        place(...growth);
        return change;
      };
      const finish = (/** @type {PointerEvent} */ up) => {
        const change = show(up);
        letGo();
        if (change) drop(change);
      };
      show(down);
      grip.addEventListener("pointermove", show, options);
      grip.addEventListener("pointerup", finish, options);
      grip.addEventListener("pointercancel", letGo, options);
      window.addEventListener("keydown", ({ key }) => key === "Escape" && letGo(), options);
    });
  }
  follow(end, limitAt);
  follow(side, widthAt);

  const [resized, redrawn] = [new ResizeObserver(find), new MutationObserver(find)];
  resized.observe(figure);
  redrawn.observe(figure, { childList: true });
  return { disconnect: () => (drag.abort(), resized.disconnect(), redrawn.disconnect()) };
}
