import { messageOf } from "../src/error.js";
import { serve } from "./server.js";

const port = process.argv[2] ?? "8642";
try {
  console.log(`The playground is at ${(await serve("site", Number(port))).url}`);
} catch (error) {
  console.error(`cannot serve on port ${port}: ${messageOf(error)}`);
  process.exitCode = 1;
}
