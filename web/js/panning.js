// Pans and zooms a timeline by wheel, drag, touch and key.

/** In pixels. A press that moves less is a click. */
const SLACK = 5;
/** A wheel that turned this recently is still scrolling the page, whatever has come under the pointer. */
const SCROLL_MS = 400;
/** So many pixels of the wheel double the window. A pinch on a touchpad sends far fewer. */
const [WHEEL_PIXELS, PINCH_PIXELS] = [300, 80];
/** The same in lines and in pages. */
const WHEEL_UNITS = [1, 33, 300];
/** @type {Record<string, [number, number]>} */
const KEYS = {
  ArrowLeft: [-0.25, 0.75],
  ArrowRight: [0.25, 1.25],
  "+": [0.25, 0.75],
  "=": [0.25, 0.75],
  "-": [-0.5, 1.5],
};

/**
 * The element has `data-whole` while it shows all there is, and `data-guest` on another site's page.
 * @param {HTMLElement} element It holds the drawing, which is replaced at each move.
 * @param {(edges: [number, number]) => void} move Gets the new edges, where the present ones are 0 and 1.
 */
export function watchPanning(element, move) {
  const stop = new AbortController();
  const options = { signal: stop.signal, passive: false };
  const plot = () => (element.querySelector("[data-plot]") ?? element).getBoundingClientRect();

  /**
   * Takes the moment under one pixel to another, and stretches the time around it.
   * @param {number} from
   * @param {number} to
   * @param {number} stretch
   */
  function carry(from, to, stretch) {
    const { left, width } = plot();
    const start = (from - left - (to - left) / stretch) / width;
    move([start, start + 1 / stretch]);
  }

  let scrolled = -Infinity;
  const noteScrolling = (/** @type {Event} */ event) => event.defaultPrevented || (scrolled = event.timeStamp);
  window.addEventListener("wheel", noteScrolling, { ...options, passive: true });
  element.addEventListener(
    "wheel",
    (event) => {
      const { clientX, ctrlKey, metaKey, shiftKey } = event;
      const [across, down] = [event.deltaX, event.deltaY].map((delta) => delta * WHEEL_UNITS[event.deltaMode]);
      const isForPage = "guest" in element.dataset || event.timeStamp - scrolled < SCROLL_MS || ("whole" in element.dataset && down > 0);
      if (shiftKey || Math.abs(across) > Math.abs(down)) carry(clientX, clientX - (across || down), 1);
      else if (isForPage && !ctrlKey && !metaKey) return;
      else carry(clientX, clientX, 2 ** (-down / (ctrlKey && Math.abs(down) < 50 ? PINCH_PIXELS : WHEEL_PIXELS)));
      event.preventDefault();
    },
    options,
  );

  /** @type {Map<number, number>} Where each pointer that is down last moved the drawing from. */
  const pointers = new Map();
  let isDragging = false;
  const grip = () => {
    const [one, other = one] = pointers.values();
    return { middle: (one + other) / 2, spread: Math.max(Math.abs(one - other), 8 * SLACK) };
  };
  element.addEventListener(
    "pointerdown",
    (event) => {
      if (event.button !== 0) return;
      if (event.isPrimary) pointers.clear();
      isDragging = pointers.size > 0;
      pointers.set(event.pointerId, event.clientX);
    },
    options,
  );
  element.addEventListener(
    "pointermove",
    ({ pointerId, clientX, buttons }) => {
      const last = pointers.get(pointerId);
      if (last === undefined || buttons === 0 || (!isDragging && Math.abs(clientX - last) < SLACK)) return;
      isDragging = true;
      // The shape that was pressed is about to be replaced.
      for (const pointer of pointers.keys()) element.setPointerCapture(pointer);
      const before = grip();
      pointers.set(pointerId, clientX);
      const after = grip();
      carry(before.middle, after.middle, after.spread / before.spread);
    },
    options,
  );
  for (const end of /** @type {const} */ (["pointerup", "pointercancel"])) {
    window.addEventListener(end, ({ pointerId }) => pointers.delete(pointerId), options);
  }
  element.addEventListener(
    "click",
    (event) => {
      if (isDragging) event.stopPropagation();
      // After a choice the arrows step again, as they do elsewhere.
      else if (event.target instanceof Element && event.target.closest("[data-job]")) element.blur();
    },
    options,
  );

  element.addEventListener(
    "keydown",
    (event) => {
      if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
      // Those change the chosen job.
      if (event.shiftKey && event.key.startsWith("Arrow")) return;
      event.preventDefault();
      move(KEYS[event.key]);
    },
    options,
  );
  return { disconnect: () => stop.abort() };
}
