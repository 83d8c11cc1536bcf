import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["web/package/built"] },
  js.configs.recommended,
  { files: ["web/**"], languageOptions: { globals: globals.browser } },
  { files: ["web/*.js", "web/*/build.js"], languageOptions: { globals: globals.node } },
  // The tests run in Node, and hand functions to the page.
  { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
