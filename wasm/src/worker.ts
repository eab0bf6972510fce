import { answer } from "./engine.js";
import type { ToWorker } from "./messages.js";

onmessage = (event: MessageEvent<ToWorker>) => void answer(event.data, (message) => postMessage(message));
