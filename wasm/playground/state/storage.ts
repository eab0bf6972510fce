// Each document has a key of its own, so that two tabs do not overwrite each other's files.
import * as v from "valibot";
import { formatVersion } from "./formats.js";
import { complain } from "./notice.js";

export const keyPrefix = `riposte:${formatVersion}:`;

export function restore<T>(key: string, format: v.GenericSchema<unknown, T>): T | undefined {
  try {
    return v.parse(format, JSON.parse(localStorage.getItem(keyPrefix + key) ?? ""));
  } catch {
    return undefined;
  }
}

/** Lists what follows a prefix in the keys that have it. */
export function keysUnder(prefix: string): string[] {
  const start = keyPrefix + prefix;
  try {
    return Object.keys(localStorage).flatMap((key) => (key.startsWith(start) ? [key.slice(start.length)] : []));
  } catch {
    return [];
  }
}

export function cannotStore(): void {
  complain("This browser will not store your work, so a reload would lose it. Download the file to keep it.");
}

export function store(key: string, value: object | undefined): void {
  try {
    if (value) localStorage.setItem(keyPrefix + key, JSON.stringify(value));
    else localStorage.removeItem(keyPrefix + key);
  } catch {
    cannotStore();
  }
}
