// A page of the book: the theme, which it shares with the app, the contents on a narrow screen, and working offline.

const THEME = "slurmscope.theme";
const THEMES = ["automatic", "light", "dark"];
const root = document.documentElement;
const site = new URL("../", /** @type {HTMLScriptElement} */ (document.currentScript).src);

// This runs before the page is drawn. A browser may allow no storage.
try {
  root.dataset.theme = localStorage.getItem(THEME) ?? THEMES[0];
} catch {
  root.dataset.theme = THEMES[0];
}

addEventListener("DOMContentLoaded", () => {
  const [theme, contents] = ["theme", "contents"].map((id) => /** @type {HTMLElement} */ (document.getElementById(id)));
  const nameTheme = () => (theme.title = theme.ariaLabel = `Theme: ${root.dataset.theme}`);
  nameTheme();
  theme.onclick = () => {
    const next = THEMES[(THEMES.indexOf(root.dataset.theme ?? "") + 1) % THEMES.length];
    root.dataset.theme = next;
    nameTheme();
    try {
      localStorage.setItem(THEME, next);
    } catch (error) {
      console.info(error);
    }
  };

  const showContents = (/** @type {boolean} */ shown) => (contents.ariaExpanded = String(root.classList.toggle("with-contents", shown)));
  contents.onclick = () => showContents(contents.ariaExpanded !== "true");
  document.getElementById("mdbook-sidebar")?.addEventListener("click", () => showContents(false));
  document.getElementById("mdbook-search-toggle")?.addEventListener("click", () => showContents(false));
  // The keyboard must reach whatever can scroll.
  for (const box of document.querySelectorAll("main :is(pre:not(.listing), .table-wrapper)")) box.setAttribute("tabindex", "0");
});

// Storing the site waits until the demos in sight have had the connection.
addEventListener("load", () => setTimeout(() => import(new URL("offline.js", site).href).catch(console.info), 10_000));
