// The engine's messages about the opening example, as `web/opening.js` recorded them.

/**
 * @typedef {{ Load?: object, Look?: { width: number }, Assist?: object, Suggest?: string }} Request
 * @typedef {object} Opening
 * @property {number} appBytes
 * @property {number} engineBytes
 * @property {Request} load
 * @property {unknown[]} messages
 * @property {{ request: Request, messages: unknown[] }[]} looks The narrowest first.
 */

/** @type {Promise<Opening | undefined> | undefined} */
let fetched;

/** Without it, the first answer only comes later. */
export function fetchOpening() {
  fetched ??= fetch(new URL("opening.json", import.meta.url))
    .then((response) => response.json())
    .catch(() => undefined);
  return fetched;
}

/** @param {Request} request */
const withoutWidth = (request) => JSON.stringify(request.Look ? { Look: { ...request.Look, width: 0 } } : request);

/**
 * Whether the recording holds all that these requests would bring on screen.
 * @param {Opening} opening
 * @param {Request[]} requests
 */
export function covers({ load, looks }, requests) {
  const recorded = [load, looks[0].request].map(withoutWidth);
  return requests.every((request) => request.Assist || recorded.includes(withoutWidth(request)));
}

/**
 * The messages for requests that the recording covers, once those name both a text and a width.
 * @param {Opening} opening
 * @param {Request[]} requests
 */
export function recorded({ messages, looks }, requests) {
  const width = requests.findLast(({ Look }) => Look)?.Look?.width;
  if (width === undefined || !requests.some(({ Load }) => Load)) return undefined;
  const look = looks.find(({ request }) => (request.Look?.width ?? 0) >= width) ?? looks[looks.length - 1];
  return [...messages, ...look.messages];
}
