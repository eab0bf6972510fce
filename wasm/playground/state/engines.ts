import { Riposte } from "../../src/index.js";

export const solver = new Riposte();

/** A worker of its own, so that mistakes are underlined while a long solve runs. */
export const checker = new Riposte();
