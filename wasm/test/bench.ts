// Measures the playground's download and speed. docs/performance.md has the method.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { serve } from "../scripts/server.js";
import type { Plan } from "../src/index.js";
import { firstPlan } from "./first-plan.js";
import { command, launch, onPath, read, run, solved, visit, write } from "./harness.js";
import { callIn, servePackage } from "./in-browser.js";

async function repeat(times: number, measure: (i: number) => Promise<number> | number): Promise<number[]> {
  const sample = [];
  for (let i = 0; i < times; i++) sample.push(await measure(i));
  return sample;
}

function report(what: string, sample: number[]): number {
  const median = sample.toSorted((a, b) => a - b)[sample.length >> 1] ?? NaN;
  console.log(`${what}: ${median.toFixed(0)} ms, the median of ${sample.length}; at most ${Math.max(...sample).toFixed(0)} ms`);
  return median;
}

/** From a slider's event until the page holds the new plan. */
function weightChange(page: Page, weight: number): Promise<number> {
  return page.getByLabel("Weight of impact").evaluate(async (slider: HTMLInputElement, weight) => {
    const figures = document.querySelector(".figures") ?? document;
    const changed = new Promise((resolve) => {
      new MutationObserver(resolve).observe(figures, { subtree: true, characterData: true, childList: true });
    });
    const start = performance.now();
    slider.valueAsNumber = weight;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await changed;
    document.body.getBoundingClientRect();
    return performance.now() - start;
  }, weight);
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const gzipped = (name: string) => gzipSync(readFileSync(`site/${name}`), { level: 9 }).length / 1e6;
const total = readdirSync("site").reduce((sum, name) => sum + gzipped(name), 0);
console.log(`gzipped: ${total.toFixed(2)} MB in all, of which the engine is ${gzipped("riposte.wasm").toFixed(2)} MB`);

report("first plan, with an empty cache", await repeat(7, firstPlan));

const [browser, site, bare] = await Promise.all([launch(), serve("site"), servePackage()]);
await visit(browser, site.url, async (page) => {
  await solved(page, "plan");
  await page.getByText("No mistakes").waitFor();
  report("weight change", await repeat(50, (i) => weightChange(page, (i + 1) / 50)));
});

const worm = "examples/worm.yaml";
let value = NaN;
const solveWorm = async (page: Page) => {
  const plan = (await callIn(page, "plan", read(worm), { set: { size: 7 }, solver: "vi", noReduce: true })) as Plan;
  assert(plan.exact && plan.states === 6 ** 7);
  value = plan.value;
};
const ours = report(
  "worm-7, with the engine's start",
  await repeat(5, () => visit(browser, bare.url, (page) => timed(() => solveWorm(page)))),
);
site.close();
bare.close();
await browser.close();

if (onPath("prism")) {
  const exported = write("worm.prism", command("export", worm, "--set", "size=7", "--format", "prism"));
  const solve = () => {
    const output = run("prism", [
      exported,
      "-pf",
      `R{"reward_negated"}min=? [F "goal"]`,
      "-sparse",
      "-javamaxmem",
      "8g",
      "-cuddmaxmem",
      "4g",
    ]);
    assert(Math.abs(Number(/Result: (\S+)/.exec(output)?.[1]) / -value - 1) < 1e-3, output);
  };
  const theirs = report("worm-7 in PRISM -sparse, natively", await repeat(3, () => timed(solve)));
  console.log(`the browser is ${(theirs / ours).toFixed(1)} times as fast`);
} else {
  console.log("prism is not on PATH, so there is no ratio to it");
}
