import * as Plot from "@observablehq/plot";
import { useState } from "preact/hooks";
import type { Tradeoffs } from "../../src/index.js";
import { solver } from "../state/engines.js";
import { adjust, go } from "../state/workspace.js";
import { Chart } from "../ui/chart.js";
import { Choice } from "../ui/fields.js";
import { assignments, counted, number } from "../ui/format.js";
import { Outcome } from "../ui/outcome.js";
import { Card, Table } from "../ui/parts.js";
import type { ViewProps } from "./model.js";
import { PlanGraph } from "./plan-graph.js";

function Front({ result: { metrics, plans, model_weights } }: { result: Tradeoffs }) {
  const [axes, setAxes] = useState<{ x?: string; y?: string }>({});
  const [wanted, choose] = useState(0);
  const chosen = wanted < plans.length ? wanted : 0;
  const x = metrics.find((name) => name === axes.x) ?? metrics[0] ?? "";
  const y = metrics.find((name) => name === axes.y) ?? metrics.at(-1) ?? x;
  const points = plans.map(({ expected }, i) => ({ x: expected[x], y: expected[y], plan: String(i + 1) }));
  const draw = (): Plot.PlotOptions => ({
    height: 280,
    inset: 20,
    grid: true,
    x: { label: `expected ${x}`, ticks: 5 },
    y: { label: `expected ${y}`, ticks: 5 },
    marks: [
      Plot.dot(points, { x: "x", y: "y", r: 10, fill: "var(--surface)", stroke: "var(--accent)" }),
      Plot.text(points, { x: "x", y: "y", text: "plan" }),
      Plot.dot(points.slice(chosen, chosen + 1), { x: "x", y: "y", r: 11, fill: "var(--accent)" }),
      Plot.text(points.slice(chosen, chosen + 1), { x: "x", y: "y", text: "plan", fill: "var(--surface)", fontWeight: 700 }),
    ],
  });
  const plan = plans[chosen];
  return (
    <>
      <Card
        title="Trade-offs"
        note={`${counted(plans.length, "plan")}, each the best for some weighting of the metrics. Lower is better.`}
        picture
      >
        <div class="fields">
          <Choice label="Across" value={x} choices={metrics} onChange={(x) => setAxes({ x, y })} />
          <Choice label="Up" value={y} choices={metrics} onChange={(y) => setAxes({ x, y })} />
        </div>
        <Chart label={`${y} against ${x}`} draw={draw} />
        <Table
          head={["Plan", ...metrics, model_weights ? "Best with the weights" : "Best at the prices", ""]}
          words={[0, metrics.length + 1]}
          rows={plans.map(({ expected, weights }, i) => [
            <label class="pick">
              <input type="radio" name="plan" checked={i === chosen} onChange={() => choose(i)} /> {i + 1}
            </label>,
            ...metrics.map((name) => number(expected[name] ?? 0)),
            <div class="sequence">{assignments(weights)}</div>,
            model_weights && (
              <button
                class="quiet"
                aria-label={`Use the weights of plan ${i + 1}`}
                onClick={() => {
                  adjust({ weights, gamma: undefined });
                  go({ view: "plan" });
                }}
              >
                Use
              </button>
            ),
          ])}
        />
      </Card>
      {plan && <PlanGraph key={chosen} path={plan} title={`Plan ${chosen + 1}`} />}
    </>
  );
}

export default function TradeoffsView({ useModel }: ViewProps) {
  const job = useModel((source, start) => solver.tradeoffs(source, start), []);
  return (
    <Outcome job={job} saveAs="tradeoffs">
      {(result) => <Front result={result} />}
    </Outcome>
  );
}
