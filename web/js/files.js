// Reads the files that a user drops, pastes or picks, and hands files back.

const MEGABYTE = 1 << 20;
const MOST_BYTES = 64 * MEGABYTE;
const MOST_FILES = 1000;

/**
 * Adds an entry's files to `found`, those in its folders too.
 * @param {FileSystemEntry} entry
 * @param {[string, File][]} found
 */
async function collect(entry, found) {
  if (entry.name.startsWith(".") || found.length > MOST_FILES) return;
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry);
    found.push([entry.fullPath.slice(1), await new Promise((yes, no) => file.file(yes, no))]);
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((yes, no) => reader.readEntries(yes, no));
    if (batch.length === 0) return;
    for (const child of batch) await collect(child, found);
  }
}

/**
 * @param {DataTransfer | HTMLInputElement} source
 * @returns {Promise<[string, string][]>} Names and texts.
 */
export async function readFiles(source) {
  // A drop's contents are gone after the first wait, so take them now.
  const files = [...(source.files ?? [])];
  // A file that is picked again must count as a change.
  if (source instanceof HTMLInputElement) source.value = "";
  else if (files.length === 0) return [["", source.getData("text/plain")]];
  const items = source instanceof DataTransfer ? [...source.items] : [];
  const entries = items.filter(({ kind }) => kind === "file").map((item) => item.webkitGetAsEntry());
  /** @type {[string, File][]} */
  const found = [];
  for (const [place, file] of files.entries()) {
    const entry = entries[place];
    if (entry?.isDirectory) await collect(entry, found);
    else found.push([file.name, file]);
  }
  if (found.length > MOST_FILES) throw new Error(`at most ${MOST_FILES} files can be read at once`);
  if (found.reduce((bytes, [, file]) => bytes + file.size, 0) > MOST_BYTES) {
    throw new Error(`the files are larger than the limit of ${MOST_BYTES / MEGABYTE} MB`);
  }
  return Promise.all(found.map(readFile));
}

/**
 * @param {[string, File]} found
 * @returns {Promise<[string, string]>}
 */
async function readFile([name, file]) {
  try {
    return [name, await file.text()];
  } catch (cause) {
    throw new Error(`the browser could not read ${name}; it may have been moved or changed`, { cause });
  }
}

/**
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([text]));
  link.click();
  URL.revokeObjectURL(link.href);
}
