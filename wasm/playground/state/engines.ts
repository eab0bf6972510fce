import { signal } from "@preact/signals";
import { Riposte } from "../../src/index.js";

export const solver = new Riposte();

/** A worker of its own, so that mistakes are underlined while a long solve runs. */
export const checker = new Riposte();

/** The editor and its worker wait for the first result, since they would take a core from it. A long solve does not hold them up. */
export const warm = signal(false);
setTimeout(() => (warm.value = true), 1500);
