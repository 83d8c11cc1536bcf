// Whether a part of the page can be seen, and scrolling to it. On a phone the parts are screens apart.

/** @param {string} selector */
export function isInSight(selector) {
  const part = document.querySelector(selector);
  if (!part) return false;
  // Whatever scrolls or lies over the part decides what is found at its place.
  const { left, top, width, height } = part.getBoundingClientRect();
  return part.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}

/**
 * It waits for the drawing that may have made room for the part.
 * @param {string} selector
 */
export function bringIntoSight(selector) {
  requestAnimationFrame(() => requestAnimationFrame(() => document.querySelector(selector)?.scrollIntoView({ block: "nearest" })));
}
