import { parentPort } from "node:worker_threads";
import { answer } from "./engine.js";
import type { ToWorker } from "./messages.js";

parentPort?.on("message", (request: ToWorker) => void answer(request, (message) => parentPort?.postMessage(message)));
