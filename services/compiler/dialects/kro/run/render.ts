import type { Origin } from "../../../model/origin.ts";
import type { Value } from "../../../model/value.ts";
import type { ListTemplate, MapTemplate, Template } from "../read/template.ts";
import type { Evaluator } from "./evaluator.ts";
import { templateOrigin } from "./origin.ts";

interface Rendered {
  readonly value: Value;
  readonly origin: Origin;
}

/** Fills in a template's expressions. `omit()` takes its field or item away. */
export function renderTemplate(template: Template, evaluator: Evaluator): Rendered {
  let omitted: Set<Template> | undefined;

  function render(part: Template): Value | undefined {
    if (part.type === "constant") return part.value;
    if (part.type === "map") return renderMap(part);
    if (part.type === "list") return renderList(part);
    const value = evaluator.field(part.expression);
    if (value === undefined) omitted = (omitted ?? new Set()).add(part);
    return value;
  }

  function renderMap({ entries }: MapTemplate): Value {
    const map = new Map<string, Value>();
    entries.forEach((child, key) => {
      const value = render(child);
      if (value !== undefined) map.set(key, value);
    });
    return map;
  }

  function renderList({ items }: ListTemplate): Value {
    const list: Value[] = [];
    for (const item of items) {
      const value = render(item);
      if (value !== undefined) list.push(value);
    }
    return list;
  }

  const value = render(template) ?? null;
  return {
    value,
    origin: templateOrigin(template, { source: evaluator.source, frame: evaluator.frame, omitted }),
  };
}
