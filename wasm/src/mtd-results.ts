// The JSON of `riposte mtd` and its subcommands.

type Method = "exact" | "simulated";
type Quantiles = Record<`p${5 | 50 | 95}_${"total_ticks" | "seconds"}`, number | null>;

/** The time to compromise. A quantile is null if it lies beyond the cut-off. */
export interface Delay extends Quantiles {
  name: string;
  method: Method;
  seconds_method: Method;
  reason?: string;
  runs?: number;
  p_success: number;
  max_ticks: number;
  mean_craft_ticks: number;
  mean_other_ticks: number;
  mean_seconds: number;
  risk: {
    deadline: { ticks?: number; seconds?: number };
    method: Method;
    p: number;
    cut_off?: number;
    interval: [number, number];
  };
  intervals?: Record<string, [number | null, number | null]>;
  /** Times, each with the probability of a compromise by then. */
  ticks_curve: [number, number][];
  seconds_curve: [number, number][];
}

/** A stay in one state of the kill chain, from one tick to another inclusive. */
export interface Stage {
  state: "R" | "W" | "D" | "E" | "I" | "C" | "A";
  from: number;
  to: number;
}

export interface Shift {
  tick: number;
  seconds: number;
  node: string;
  shift: string;
  from: number;
  to: number;
  setback: boolean;
  /** The surface of the node and the system after the shift. */
  [surface: string]: unknown;
}

export interface Trace {
  name: string;
  won: boolean;
  craft_ticks: number;
  other_ticks: number;
  seconds: number;
  /** The attack surface on tick 1. */
  start: Record<string, unknown>;
  shifts: Shift[];
  attacks: { target: string; won: boolean; stages: Stage[] }[];
}

export interface DecodedPath {
  /** A letter for each tick. */
  states: string;
  stages: Stage[];
  log_score: number;
}

export interface Decoding {
  name: string;
  target: string;
  noise: number;
  viterbi: DecodedPath;
  partial: DecodedPath;
  shifts: { tick: number; shift: string }[];
  probabilities: number[][];
  warnings?: string[];
}
