// Offers keys from the file's JSON Schema, and in rules the names that the file declares.
import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";

export interface Schema {
  $ref?: string;
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  enum?: unknown[];
  examples?: unknown[];
}

const keyedLine = /^([\s-]*)([\w.$]+|"[^"]*"):(?=\s|$)/;

/** Finds the keys that enclose the end of a text. Half-typed YAML has no useful syntax tree, so it goes by indentation and braces. */
function locate(before: string): { path: string[]; inValue: boolean } {
  const lines = before.split("\n");
  const line = lines.pop() ?? "";
  const path: string[] = [];
  let indent = line.search(/[^\s-]|$/);
  for (const above of lines.reverse()) {
    const [, lead, key] = keyedLine.exec(above) ?? [];
    if (lead === undefined || key === undefined || lead.length >= indent) continue;
    path.unshift(key);
    indent = lead.length;
  }
  const open = [{ bracket: "", key: "" }];
  for (const [token, key] of line.matchAll(/([\w.$]+):\s|"[^"]*"?|[{}[\](),]/g)) {
    const inner = open.at(-1) ?? { bracket: "", key: "" };
    if (key) inner.key ||= key;
    else if ("{[(".includes(token)) open.push({ bracket: token, key: "" });
    else if ("}])".includes(token)) open.pop();
    else if (token === "," && inner.bracket === "{") inner.key = "";
  }
  const { bracket = "", key = "" } = open.at(-1) ?? {};
  return { path: [...path, ...open.map(({ key }) => key).filter(Boolean)], inValue: key !== "" || /[[(]/.test(bracket) };
}

/** A schema with all that it refers to, offers as a choice or holds as items. */
function forms(schema: Schema | boolean | undefined, root: Schema): Schema[] {
  if (typeof schema !== "object") return [];
  const steps = schema.$ref?.split("/").slice(1);
  const target = steps?.reduce<unknown>((at, step) => (at as Record<string, unknown>)[step], root) as Schema | undefined;
  return [
    schema,
    ...[target, schema.items, ...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].flatMap((part) => forms(part, root)),
  ];
}

function declaredNames(text: string): Completion[] {
  const names = new Map<string, string>();
  const sections = /^( *)(state|params|define|weights|links|nodes|software):(.*(?:\n(?:\1 +.*|\s*$))*)|\b(metrics): *(\{.*?\})/gm;
  for (const [, , section, body, metrics, amounts] of text.matchAll(sections)) {
    const prefix = metrics ? "action." : section === "weights" ? "weights." : "";
    const own = (body ?? amounts ?? "").replace(/#.*/g, "").replace(/(\w: *)\{.*?\}/g, "$1");
    for (const [, name = ""] of own.matchAll(/(\w+):/g)) names.set(prefix + name, section ?? "metric");
  }
  return [...names].map(([label, detail]) => ({ label, detail, type: "variable" }));
}

export function complete(context: CompletionContext, root: Schema): CompletionResult | null {
  const word = context.matchBefore(/[\w.]*/);
  if (!word || (word.from === word.to && !context.explicit) || /^\d/.test(word.text) || context.matchBefore(/(^|\s)#.*/))
    return null;
  const { path, inValue } = locate(context.state.sliceDoc(0, word.from));
  const here = path.reduce(
    (at, key) => at.flatMap((schema) => forms(schema.properties?.[key] ?? schema.additionalProperties, root)),
    forms(root, root),
  );
  let options: Completion[] = inValue
    ? here.flatMap((schema) => schema.enum ?? schema.examples ?? []).map((value) => ({ label: String(value), type: "enum" }))
    : here
        .flatMap((schema) => Object.entries(schema.properties ?? {}))
        .map(([label, schema]) => ({
          label,
          apply: `${label}: `,
          type: "property",
          info: forms(schema, root).find((form) => form.description)?.description,
        }));
  if (options.length === 0 && (inValue || path.at(-1) === "set" || path[0] === "scenarios")) {
    options = declaredNames(context.state.doc.toString()).filter(({ detail }) => inValue || detail === "state");
  }
  return { from: word.from, options, validFor: /^[\w.]*$/ };
}
