// The Lua interpreter, a WebAssembly module of its own, as the function that the engine calls.

/**
 * @typedef {{ memory: WebAssembly.Memory, text(length: number): number, run(): number }} Exports
 * @param {WebAssembly.Module} module
 * @returns {(call: string) => string}
 */
export function interpreterOf(module) {
  /** @type {Exports | undefined} */
  let lua;
  return (call) => {
    try {
      lua ??= /** @type {Exports} */ (/** @type {unknown} */ (new WebAssembly.Instance(module).exports));
      const bytes = new TextEncoder().encode(call);
      // Either call may grow the memory, which gives it another buffer.
      const start = lua.text(bytes.length);
      new Uint8Array(lua.memory.buffer).set(bytes, start);
      const length = lua.run();
      const reply = lua.text(length);
      return new TextDecoder().decode(new Uint8Array(lua.memory.buffer, reply, length));
    } catch (error) {
      // A script can overflow the stack, after which this instance is of no more use.
      lua = undefined;
      return JSON.stringify({ fault: { kind: "interpreter", text: /** @type {Error} */ (error).message } });
    }
  };
}
