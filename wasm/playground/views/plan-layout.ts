import { graphlib, layout } from "@dagrejs/dagre";
import type { End, Outcome, Path } from "../../src/index.js";
import { clipped, folded, percent } from "../ui/format.js";

export interface Box {
  kind: "step" | "branch" | End;
  label: string;
  /** The index of the step that it is, or branches from. */
  step?: number;
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Arrow {
  points: { x: number; y: number }[];
  main: boolean;
  label?: string;
  x?: number;
  y?: number;
}

export interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  arrows: Arrow[];
}

export const stepsPerPage = 30;
const mostBranches = 5;
const longestBranch = 3;

export const endings: Record<End, string> = {
  goal: "secure",
  "dead-end": "dead end",
  joins: "goes round again",
  more: "and so on",
};

const labelOf = ({ p, name }: Outcome) => (name ? `${percent(p)} ${clipped(name, 20)}` : percent(p));

/** Lays out one page of the most likely path, with the branches that leave it. */
export function draw({ plan, end }: Path, first: number): Drawing {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 20, edgesep: 12, ranksep: 17, marginx: 4, marginy: 4, align: "UL" });
  const add = (kind: Box["kind"], text: string, step?: number, id = `box ${graph.nodeCount()}`) => {
    const label = clipped(text, 30);
    graph.setNode(id, { kind, label, step, width: Math.max(kind === "step" ? 164 : 84, 7.2 * label.length + 24), height: 28 });
    return id;
  };
  const join = (from: string, to: string, main: boolean, label?: string) => {
    const room = label ? { label, width: 6.2 * label.length + 8, height: 20, labelpos: "c" } : {};
    graph.setEdge(from, to, { main, weight: main ? 20 : 1, ...room }, `arrow ${graph.edgeCount()}`);
  };

  const steps = plan.slice(first, first + stepsPerPage);
  const path = steps.map(({ action }, i) => add("step", `${first + i + 1}  ${action}`, first + i));
  const rest = plan.length - first - steps.length;
  const last = rest > 0 ? add("more", `${rest} more steps`) : add(end, endings[end]);

  steps.forEach(({ outcomes = [] }, i) => {
    const [followed, ...others] = outcomes;
    const from = path[i] ?? last;
    join(from, path[i + 1] ?? last, true, followed && others.length > 0 ? labelOf(followed) : undefined);
    for (const outcome of others.slice(0, mostBranches)) {
      const { end = "more", step = 0, then = [] } = outcome;
      const actions = folded(then);
      const shown =
        actions.length > longestBranch + 1
          ? [...actions.slice(0, longestBranch), `${actions.length - longestBranch} more…`]
          : actions;
      const ids = shown.map((action) => add("branch", action, first + i));
      // A long arrow would cross the whole picture, so only a step nearby is joined by one.
      const near = end === "joins" && Math.abs(step - 1 - first - i) <= 2 ? path[step - 1 - first] : undefined;
      ids.push(
        near === from && ids.length === 0
          ? add(end, "try again")
          : (near ?? add(end, end === "joins" ? `to step ${step}` : endings[end])),
      );
      ids.forEach((id, at) => join(ids[at - 1] ?? from, id, false, at === 0 ? labelOf(outcome) : undefined));
    }
    if (others.length > mostBranches)
      join(from, add("branch", `${others.length - mostBranches} more outcomes`, first + i), false);
  });

  layout(graph as Parameters<typeof layout>[0]);
  const { width, height } = graph.graph() as Drawing;
  return {
    width,
    height,
    boxes: graph.nodes().map((id) => graph.node(id) as Box),
    arrows: graph.edges().map((id) => graph.edge(id) as Arrow),
  };
}
