// Whether the page around a demo is light or dark.

/**
 * Site generators mark their theme in many ways, but all of them change the colour of the text.
 * @param {Element} element
 * @returns {"light" | "dark"}
 */
function themeAround(element) {
  // A canvas turns any notation of a colour into red, green and blue.
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  canvas.fillStyle = getComputedStyle(element).color;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
  return (red + green + blue) / 3 > 128 ? "dark" : "light";
}

/**
 * Tells the theme now, and whenever it may have changed. Returns a function that tells it again.
 * @param {Element} element
 * @param {AbortSignal} signal
 * @param {(theme: "light" | "dark") => void} listener
 */
export function watchPageTheme(element, signal, listener) {
  const tell = () => signal.aborted || listener(themeAround(element));
  const marks = new MutationObserver(tell);
  for (const marked of [document.documentElement, document.body]) marks.observe(marked, { attributes: true });
  signal.addEventListener("abort", () => marks.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", tell, { signal });
  document.addEventListener("transitionend", ({ propertyName }) => propertyName === "color" && tell(), { signal });
  tell();
  return tell;
}
