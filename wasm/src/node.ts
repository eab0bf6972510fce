// The package, for Node. It has the types of index.ts.
import { readFile } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { Client, type Setup } from "./client.js";
import type { Platform } from "./messages.js";

export { RiposteError } from "./error.js";

const node: Platform = {
  compile: async (wasm = new URL("./riposte.wasm", import.meta.url)) => WebAssembly.compile(await readFile(wasm)),
  spawn(receive, fail) {
    // Some flags of the process, such as --input-type, would keep a worker from starting.
    const worker = new Worker(new URL("./node-worker.js", import.meta.url), { execArgv: [] });
    worker.on("message", receive).on("error", (error: Error) => fail(error.message));
    return {
      send: (message) => worker.postMessage(message),
      stop: () => void worker.terminate(),
      hold: (busy) => (busy ? worker.ref() : worker.unref()),
    };
  },
};

export class Riposte extends Client {
  constructor(setup: Setup = {}) {
    super(node, setup);
  }
}
