import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run, scratch } from "./harness.js";

/** Installs the packed package into an empty project with those files, and returns its folder. */
export function installInto(files: Record<string, string>): string {
  const project = join(scratch, "project");
  mkdirSync(project);
  for (const [name, content] of Object.entries({ "package.json": `{"type": "module"}`, ...files })) {
    writeFileSync(join(project, name), content);
  }
  const tarball = run("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", project], process.cwd()).trim();
  run("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${tarball}`], project);
  return project;
}

export const pageWith = (script: string): string =>
  `<!doctype html><link rel="icon" href="data:,"><body><script type="module">${script}</script>`;
