import type { Origin, Trace } from "../../../model/origin.ts";
import type { Path } from "../../../model/value.ts";
import type { Expression } from "../read/expression.ts";
import type { Template } from "../read/template.ts";
import type { Frame } from "./frame.ts";

/** What one rendering of a template leaves behind, so that its fields can be traced later. */
interface Rendering {
  /** Of the Graph or the definition that the template is written in. */
  readonly source: Origin;
  readonly frame: Frame;
  /** The expressions that gave `omit()`. Later list items moved up to fill their places. */
  readonly omitted: ReadonlySet<Template> | undefined;
}

export function templateOrigin(template: Template, rendering: Rendering): Origin {
  return { trace: (path) => traceTemplate(template, path, rendering) };
}

function traceTemplate(template: Template, path: Path, rendering: Rendering): Trace {
  if (template.type === "expression") return traceExpression(template.expression, rendering);
  if (template.type === "constant") return rendering.source.trace([...template.path, ...path]);
  const [step, ...rest] = path;
  const child =
    template.type === "map"
      ? template.entries.get(step as string)
      : template.items.filter((item) => !rendering.omitted?.has(item))[step as number];
  return child ? traceTemplate(child, rest, rendering) : rendering.source.trace(template.path);
}

export function traceExpression(
  expression: Expression,
  { source, frame }: Omit<Rendering, "omitted">,
): Trace {
  // The text itself may have inputs: a knot8 value inside it, or the expression of a parent Graph.
  const written = source.trace(expression.path);
  const labels = new Map(
    expression.references.map((reference) => [
      expression.text.slice(reference.range.start, reference.range.end),
      reference,
    ]),
  );
  const reads = [...labels].map(([label, { name, path }]) => {
    return frame.find(name)?.read(label, path) ?? { label, path };
  });
  return {
    type: "expression",
    place: written.place,
    detail: expression.text,
    reads: [...reads, ...(written.reads ?? [])],
  };
}
