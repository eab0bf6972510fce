// Times a first visit in a Chromium that nothing controls. Under Playwright, DevTools keeps a copy of every download.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { serve } from "../scripts/server.js";
import { pageWith } from "./consumer.js";
import { chromiumPath, scratch, write } from "./harness.js";

// It lets the browser finish starting, and times from navigation to the end of the frame that shows the plan.
const stopwatch = pageWith(`
  await new Promise((resolve) => setTimeout(resolve, 4000));
  const start = performance.now();
  const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { src: "site/", width: 1400, height: 800 }));
  while (!frame.contentDocument?.querySelector(".node.step")) await new Promise(requestAnimationFrame);
  setTimeout(() => console.log("first plan: " + (performance.now() - start)));`);

export async function firstPlan(): Promise<number> {
  cpSync("site", join(scratch, "site"), { recursive: true });
  write("stopwatch.html", stopwatch);
  const { url, close } = await serve(scratch);
  const flags = [
    ...["--headless", "--disable-gpu", "--window-size=1440,1000", "--enable-logging=stderr", "--no-first-run", "--disable-quic"],
    ...["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions"],
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    `--user-data-dir=${mkdtempSync(join(scratch, "profile-"))}`,
  ];
  const browser = spawn(chromiumPath(), [...flags, `${url}stopwatch.html`], {
    stdio: ["ignore", "ignore", "pipe"],
    timeout: 60_000,
  });
  const ended = once(browser, "exit");
  try {
    for await (const line of createInterface(browser.stderr)) {
      const measured = /first plan: ([\d.]+)/.exec(line)?.[1];
      if (measured) return Number(measured);
    }
    throw new Error("no plan appeared");
  } finally {
    browser.kill();
    await ended;
    close();
  }
}
