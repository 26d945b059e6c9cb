import { groupBy, listSome } from "../../../base/index.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/index.ts";
import { existenceUnknownsOf } from "../../dialects/dialect.ts";
import {
  addressOf,
  containsUnknown,
  describeIdentity,
  findUnknowns,
  formatPath,
  type Origin,
  type Path,
  placeIn,
  startsWith,
} from "../../model/index.ts";
import { entriesOf, type InventoryEntry, type Settled } from "../expand/index.ts";

const HINT =
  "Give one of these fields a value of its own. Objects may read each other, as long as no field needs itself.";

const MOST_TRACES = 1000;

/** Reports what the rounds could not settle: results that kept changing, and fields left waiting on themselves. */
export function reportCycles({ apps, unsettled }: Settled, diagnostics: Diagnostics): void {
  const [first] = unsettled;
  if (first) {
    const names = unsettled.map(({ object }) => describeIdentity(addressOf(object.value)));
    diagnostics.error({
      code: "value-cycle",
      message: `The result of ${names.join(" and ")} never settles: what it produces changes what it reads.`,
      at: placeIn(first.object, ["metadata", "name"]),
      hint: "Look for a selector that matches the component's own objects, or a patch that reads the field it sets.",
    });
    return;
  }

  const entries = apps.flatMap(({ withUnknowns }) => withUnknowns).flatMap(entriesOf);
  const waiting = entries.flatMap(pendingFields);
  const cycles = findCycles(waiting);
  // Where origins do not show the links, as through a condition or a selector, all that waits is listed.
  const groups = cycles.length > 0 || waiting.length === 0 || hasErrors(diagnostics.all) ? cycles : [waiting];
  for (const fields of groups) {
    const [start] = fields as [Waiting];
    const names = fields.map(({ entry, path }) =>
      `${describeIdentity(entry.address)} ${formatPath(path)}`.trim(),
    );
    diagnostics.error({
      code: "value-cycle",
      message:
        cycles.length > 0
          ? `A value needs itself: ${[...names, names[0]].join(" → ")}.`
          : `These wait for each other, so none can be computed: ${listSome(names)}.`,
      at: start.entry.undecided?.at?.() ?? placeIn(start.entry, start.path),
      hint: HINT,
    });
  }
}

interface Waiting {
  readonly entry: InventoryEntry;
  readonly path: Path;
}

function pendingFields(entry: InventoryEntry): Waiting[] {
  if (existenceUnknownsOf(entry.undecided).some((doubt) => doubt.pending)) return [{ entry, path: [] }];
  if (!containsUnknown(entry.value)) return [];
  return findUnknowns(entry.value)
    .filter(({ unknown }) => unknown.pending)
    .map(({ path }) => ({ entry, path }));
}

/** Each waiting field needs another, so following one link from each must come round. */
function findCycles(waiting: readonly Waiting[]): Waiting[][] {
  const byObject = groupBy(waiting, ({ entry }) => `${entry.address.kind}/${entry.address.name}`);
  const cycles: Waiting[][] = [];
  const seen = new Set<Waiting>();
  for (const start of waiting) {
    const trail: Waiting[] = [];
    let field: Waiting | undefined = start;
    while (field && !seen.has(field)) {
      seen.add(field);
      trail.push(field);
      field = neededBy(field.entry.origin, field.path, byObject, { left: MOST_TRACES });
    }
    if (field && trail.includes(field)) cycles.push(trail.slice(trail.indexOf(field)));
  }
  return cycles;
}

/** The first waiting field that this one reads, directly or through defs, locals and inputs. */
function neededBy(
  origin: Origin,
  path: Path,
  byObject: ReadonlyMap<string, readonly Waiting[]>,
  budget: { left: number },
): Waiting | undefined {
  if (budget.left-- <= 0) return undefined;
  for (const read of origin.trace(path).reads ?? []) {
    const candidates = byObject.get(`${read.object?.kind}/${read.object?.name}`) ?? [];
    const needed =
      candidates.find((field) => startsWith(field.path, read.path) || startsWith(read.path, field.path)) ??
      (read.origin && neededBy(read.origin, read.path, byObject, budget));
    if (needed) return needed;
  }
  return undefined;
}
