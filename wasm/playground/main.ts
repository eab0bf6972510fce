import { solver } from "./state/engines.js";
import { current } from "./state/workspace.js";

// The engine starts and loads the open file while the page is put together. If that fails, the first job says why.
const { name, source } = current.value;
solver.describe(source, { name }).catch(() => undefined);

await import("./page.js");
