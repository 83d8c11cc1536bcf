// Finds the links between the book's pages that lead nowhere.

import { posix } from "node:path";

/**
 * @param {Map<string, string>} pages Each page's HTML, by its path in the book.
 * @returns {string[]} A line for each link whose page or heading is not there.
 */
export function deadLinks(pages) {
  return [...pages].flatMap(([from, html]) => {
    const text = html.slice(html.indexOf("<main"), html.indexOf("</main>"));
    const links = [...text.matchAll(/<a [^>]*?href="([^":]*)"/g)].map(([, link]) => link);
    const isDead = (/** @type {string} */ link) => {
      const [path, heading] = link.split("#");
      const page = pages.get(path ? posix.join(posix.dirname(from), path) : from);
      return page === undefined || (heading !== undefined && !page.includes(` id="${heading}"`));
    };
    return links.filter(isDead).map((link) => `${from}: ${link}`);
  });
}
