import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/error.js";
import { type CallOptions, type Progress, RiposteError } from "../../src/index.js";

interface Status<T> {
  running: boolean;
  /** The latest, which outlasts later work and its failure. */
  result?: T;
  error?: RiposteError;
  /** It outlasts a failure, so that what was done by then stays in view. */
  progress?: Progress;
}

export interface Job<T> extends Status<T> {
  cancel: () => void;
  retry: () => void;
}

/** Cancelling costs a new worker, so work that is no longer wanted gets this long to end by itself. */
const graceMs = 250;

/** Runs work whenever its inputs change. Of the changes that come while it runs, only the last is run. */
export function useJob<T>(work: (control: CallOptions) => Promise<T>, inputs: unknown[]): Job<T> {
  const [status, setStatus] = useState<Status<T>>({ running: true });
  const [attempt, setAttempt] = useState(0);
  const latest = useRef<{ ended: Promise<void>; stop?: AbortController }>({ ended: Promise.resolve() });

  useLayoutEffect(() => {
    const stop = new AbortController();
    let wanted = true;
    const update = (change: Status<T>) => {
      if (wanted) setStatus(({ result, progress }) => ({ result, progress: change.error && progress, ...change }));
    };
    const run = async () => {
      if (!wanted) return;
      try {
        const result = await work({ signal: stop.signal, onProgress: (progress) => update({ running: true, progress }) });
        update({ running: false, result });
      } catch (error) {
        update({ running: false, error: error instanceof RiposteError ? error : new RiposteError("failed", messageOf(error)) });
      }
    };
    update({ running: true });
    latest.current = { stop, ended: latest.current.ended.then(run) };
    return () => {
      wanted = false;
      setTimeout(() => stop.abort(), graceMs);
    };
  }, [...inputs, attempt]);

  return { ...status, cancel: () => latest.current.stop?.abort(), retry: () => setAttempt(attempt + 1) };
}

/** Follows a value once the typing pauses. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 300);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
