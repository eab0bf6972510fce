import assert from "node:assert/strict";

/** Natively, sums and logarithms have assembly that rounds in another order. */
export function assertClose(got: unknown, want: unknown, path: string): void {
  if (typeof got === "number" && typeof want === "number") {
    assert(Math.abs(got - want) <= 1e-9 * Math.abs(want) + 1e-13, `${path} is ${got}, and natively ${want}`);
  } else if (got && want && typeof got === "object" && typeof want === "object") {
    assert.deepEqual(Object.keys(got), Object.keys(want), path);
    for (const [key, value] of Object.entries(got)) assertClose(value, (want as Record<string, unknown>)[key], `${path}.${key}`);
  } else {
    assert.equal(got, want, path);
  }
}
