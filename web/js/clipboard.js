// Copying to the clipboard.

/**
 * A frame from another origin is refused the Clipboard API unless its page allows it, and a site without HTTPS has
 * none. Both may still answer a copy command.
 * @param {string} text
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch (refusal) {
    /** @param {ClipboardEvent} event */
    const supply = (event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    if (!copied) throw refusal;
  }
}
