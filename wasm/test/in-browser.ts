import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { serve } from "../scripts/server.js";
import type { Riposte } from "../src/index.js";
import { pageWith } from "./consumer.js";
import { scratch, write } from "./harness.js";

declare const riposte: Riposte;

/** Serves an empty page on which the package is loaded. */
export function servePackage(): ReturnType<typeof serve> {
  cpSync("dist", join(scratch, "dist"), { recursive: true });
  write("index.html", pageWith(`import { Riposte } from "./dist/index.js"; window.riposte = new Riposte();`));
  return serve(scratch);
}

/** Calls a method of the package on that page. The result comes as JSON, as the command's does. */
export async function callIn(page: Page, method: keyof Riposte, ...args: unknown[]): Promise<unknown> {
  const json = await page.evaluate(
    async ([method, args]) => JSON.stringify(await (riposte[method] as (...args: unknown[]) => unknown)(...args)),
    [method, args] as const,
  );
  return JSON.parse(json);
}
