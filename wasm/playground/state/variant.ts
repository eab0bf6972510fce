import { isSeq, parseDocument } from "yaml";
import type { StrategyInfo } from "../../src/index.js";

/** Many strategies move only after an alarm, and a scenario without `detect` raises none. */
const detect = 0.2;

/** Returns a scenario in which a strategy, with its example settings, drives every technique. */
export function withStrategy(scenario: string, { name, example }: StrategyInfo): string {
  const file = parseDocument(scenario);
  if (file.errors.length > 0)
    throw new Error(`The strategy ${name} is loaded. Mend the scenario, and name it as a schedule's kind.`);
  const schedule = () => file.createNode({ kind: name, ...example, detect }, { flow: true });
  const defence = file.get("defence");
  if (isSeq(defence) && defence.items.length > 0) {
    for (const i of defence.items.keys()) {
      file.deleteIn(["defence", i, "method"]);
      file.setIn(["defence", i, "schedule"], schedule());
    }
  } else {
    file.set("defence", [{ node: file.getIn(["attacker", "targets", 0]), shift: "ip", schedule: schedule() }]);
  }
  file.set("name", name);
  return file.toString({ lineWidth: 0, flowCollectionPadding: false });
}
