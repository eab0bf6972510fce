import * as Plot from "@observablehq/plot";
import type { CallOptions, Decoding, Stage, Trace } from "../../src/index.js";
import { strategies } from "../state/attachments.js";
import { solver } from "../state/engines.js";
import { useJob, useSettled } from "../state/job.js";
import { adjust, current } from "../state/workspace.js";
import { Chart, colourOf } from "../ui/chart.js";
import { NumberEntry } from "../ui/fields.js";
import { duration, percent } from "../ui/format.js";
import { Outcome } from "../ui/outcome.js";
import { Card } from "../ui/parts.js";

const names = {
  R: "reconnaissance",
  W: "weaponisation",
  D: "delivery",
  E: "exploitation",
  I: "installation",
  C: "control",
  A: "action",
};

/** More would not fit on a screen. */
const maxTicks = 5000;

function Attack({ trace, decoding }: { trace: Trace; decoding: Decoding }) {
  const truth = trace.attacks.find(({ target }) => target === decoding.target)?.stages ?? [];
  const states = truth.map(({ state, from, to }) => state.repeat(to - from + 1)).join("");
  const right = Array.from(states).filter((state, i) => state === decoding.viterbi.states[i]).length;
  const shifts = trace.shifts.filter(({ node }) => node === decoding.target);
  const start = (truth[0]?.from ?? 1) - 1;
  const band = (stages: Stage[], offset: number, options: Plot.BarXOptions) =>
    Plot.barX(stages, {
      x1: ({ from }: Stage) => from - 1 + offset,
      x2: ({ to }: Stage) => to + offset,
      y: ({ state }: Stage) => names[state],
      ...options,
    });
  const draw = (): Plot.PlotOptions => ({
    height: 290,
    marginLeft: 104,
    x: { label: "tick", ticks: 6 },
    y: { label: null, domain: [...Object.values(names).reverse(), "shifts"], grid: true, tickSize: 0, padding: 0.25 },
    marks: [
      band(truth, 0, { fill: colourOf(0), stroke: colourOf(0), insetBottom: 11 }),
      band(decoding.viterbi.stages, start, { fill: colourOf(1), stroke: colourOf(1), insetTop: 11 }),
      Plot.tickX(shifts, { x: ({ tick }: { tick: number }) => tick - 1, y: () => "shifts", stroke: "var(--muted)" }),
    ],
  });
  const legend: [string, string][] = [
    ["true state", colourOf(0)],
    ["decoded state", colourOf(1)],
  ];
  return (
    <>
      <Chart label="True and decoded attack states" draw={draw} legend={legend} />
      <p class="note">
        {trace.won ? "Compromised" : "Cut off"} after {duration(trace.seconds)}. The decoder has{" "}
        {percent(right / Math.max(1, states.length))} of the ticks on {decoding.target} right.
      </p>
    </>
  );
}

export function Timeline() {
  const { name, source: typed, settings } = current.value;
  const { seed = 1, noise = 0.05 } = settings;
  const source = useSettled(typed);
  const plugins = strategies.value;
  const work = async (control: CallOptions) => {
    const common = { ...control, name, strategies: plugins };
    const trace = await solver.trace(source, { ...common, seed, maxTicks });
    const seen = await solver.observe(source, { ...common, seed, maxTicks, noise });
    return { trace, decoding: await solver.decode(source, seen, { ...common, noise }) };
  };
  const job = useJob(work, [source, plugins, seed, noise]);
  return (
    <Card title="One attack" note={`An attack on ${name}, and what a defender infers of it through a noisy sensor.`} picture>
      <div class="fields">
        <NumberEntry label="Seed" value={seed} onChange={(seed) => adjust({ seed })} />
        <NumberEntry label="Sensor noise" value={noise} onChange={(noise) => adjust({ noise })} />
        <button onClick={() => adjust({ seed: seed + 1 })}>Another attack</button>
      </div>
      <Outcome job={job} saveAs="attack">
        {(result) => <Attack {...result} />}
      </Outcome>
    </Card>
  );
}
