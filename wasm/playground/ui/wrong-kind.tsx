import { checker } from "../state/engines.js";
import { useJob, useSettled } from "../state/job.js";
import { convert, current } from "../state/workspace.js";

/** Offers the right views to a scenario that was typed where a model was, and the other way round. */
export function WrongKind() {
  const { name, kind, source } = current.value;
  const settled = useSettled(source);
  const { result, error } = useJob(({ signal }) => checker.describe(settled, { name, signal }), [settled]);
  if (error || !result || result.kind === kind) return null;
  return (
    <div class="banner warn">
      <p>{`This text is a ${result.kind}, and the view is for a ${kind}.`}</p>
      <button onClick={() => convert(result.kind)}>{`Open it as a ${result.kind}`}</button>
    </div>
  );
}
