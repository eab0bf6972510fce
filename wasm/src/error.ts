import type { Diagnostic } from "./results.js";

export type ErrorCode = "invalid" | "option" | "plugin" | "memory" | "timeout" | "cancelled" | "failed";

/** What every call rejects with. Whatever the code, the next call works. */
export class RiposteError extends Error {
  override readonly name = "RiposteError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    /** The mistakes in the file, if the code is "invalid". */
    readonly diagnostics: Diagnostic[] = [],
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
