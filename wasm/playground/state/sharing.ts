import { fragmentOf, linkOf } from "./link.js";
import { complain, tell } from "./notice.js";
import { adopt, current, place } from "./workspace.js";

export async function share(): Promise<void> {
  const { name, ...document } = current.value;
  const url = new URL(await fragmentOf({ name, document, view: place.value.view }), location.href).href;
  try {
    await navigator.clipboard.writeText(url);
    tell("Link copied. It carries this file and its settings, but no alert log or plugin.");
  } catch {
    prompt("Copy this link:", url);
  }
}

export async function followLink(): Promise<void> {
  const fragment = location.hash;
  if (!fragment) return;
  // Otherwise a reload would leave the user's later work for the link's.
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const { name, document, view } = await linkOf(fragment);
    tell(`Opened the link as ${adopt(name, document, view)}.`);
  } catch (error) {
    complain(error);
  }
}
