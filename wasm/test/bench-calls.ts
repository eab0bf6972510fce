// Times calls of the package in Chromium, for the matrix in host/internal/bench: a line of JSON in, and one out.
import { createInterface } from "node:readline";
import type { Riposte } from "../src/index.js";
import { launch, visit } from "./harness.js";
import { servePackage } from "./in-browser.js";

declare const riposte: Riposte;

interface Call {
  method: keyof Riposte;
  source: string;
  observations?: string;
  options?: object;
}

const [browser, site] = await Promise.all([launch(), servePackage()]);
await visit(browser, site.url, async (page) => {
  await page.evaluate(() => riposte.schemas()); // starts the engine
  let calls = 0;
  for await (const line of createInterface({ input: process.stdin })) {
    const answer = await page
      .evaluate(
        async ([line, name]) => {
          const { method, source, observations, options } = JSON.parse(line) as Call;
          const files = observations === undefined ? [source] : [source, observations];
          const start = performance.now();
          const result = await (riposte[method] as (...args: unknown[]) => Promise<unknown>)(...files, { ...options, name });
          return { seconds: (performance.now() - start) / 1000, result: JSON.stringify(result) };
        },
        [line, `file-${calls++}`] as const, // under the same name, the engine would not load it again
      )
      .catch((error: unknown) => ({ error: String(error) }));
    console.log(JSON.stringify(answer));
  }
});
site.close();
await browser.close();
