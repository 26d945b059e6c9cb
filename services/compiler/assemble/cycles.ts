import { type Diagnostics, hasErrors } from "../model/diagnostic.ts";
import { describeIdentity } from "../model/identity.ts";
import type { Origin } from "../model/origin.ts";
import { formatPath } from "../model/path.ts";
import { addressOf, placeIn } from "../model/resource.ts";
import { containsUnknown, findUnknowns, type Path } from "../model/value.ts";
import { doubtsOf } from "../world/keys.ts";
import type { Entry } from "../world/outcome.ts";
import type { Settled } from "../world/settle.ts";
import { spanOf } from "../yaml/locate.ts";

const HINT =
  "Give one of these fields a value of its own. Objects may read each other, as long as no field needs itself.";

/** Reports what the rounds could not settle: results that kept changing, and fields left waiting on themselves. */
export function reportCycles({ outcomes, restless }: Settled, diagnostics: Diagnostics): void {
  const [first] = restless;
  if (first) {
    const names = restless.map(({ object }) => describeIdentity(addressOf(object.value)));
    diagnostics.error({
      code: "value-cycle",
      message: `The result of ${names.join(" and ")} never settles: what it produces changes what it reads.`,
      at: placeIn(first.object, ["metadata", "name"]),
      hint: "Look for a selector that matches the component's own objects, or a patch that reads the field it sets.",
    });
    return;
  }

  const entries = outcomes.flatMap(({ components, drafts, patches }) => [
    ...components,
    ...drafts,
    ...patches,
  ]);
  const waiting = entries.flatMap(pendingFields);
  if (waiting.length === 0) return;
  const seen = new Set<string>();
  const cycles = waiting
    .map(({ entry, path }) => findCycle(entry.origin, path, [], seen))
    .filter((cycle) => cycle !== undefined);
  for (const cycle of cycles) {
    const [start] = cycle as [Step];
    const chain = cycle.map(({ file, label }) => `${label} in ${file}`).join(", which needs ");
    diagnostics.error({
      code: "value-cycle",
      message: `A value needs itself: ${chain}, which leads back to the start.`,
      at: start.origin.trace(start.path).place,
      hint: HINT,
    });
  }
  if (cycles.length > 0 || hasErrors(diagnostics.all)) return;
  const fields = waiting.map(({ entry, path }) =>
    `${describeIdentity(entry.address)} ${formatPath(path)}`.trim(),
  );
  diagnostics.error({
    code: "value-cycle",
    message: `These wait for each other, so none can be computed: ${fields.join(", ")}.`,
    at: waiting[0] && placeIn(waiting[0].entry, waiting[0].path),
    hint: HINT,
  });
}

function pendingFields(entry: Entry): { entry: Entry; path: Path }[] {
  if (doubtsOf(entry.undecided).some((doubt) => doubt.pending)) return [{ entry, path: [] }];
  if (!containsUnknown(entry.value)) return [];
  return findUnknowns(entry.value)
    .filter(({ unknown }) => unknown.pending)
    .map(({ path }) => ({ entry, path }));
}

interface Step {
  readonly origin: Origin;
  readonly path: Path;
  readonly id: string;
  readonly file: string;
  readonly label: string;
}

/** Follows what a field reads until it comes back to a place on the trail. */
function findCycle(
  origin: Origin,
  path: Path,
  trail: readonly Step[],
  seen: Set<string>,
): Step[] | undefined {
  const { place, reads = [] } = origin.trace(path);
  const { file, start } = spanOf(place);
  const id = `${file.path}:${start}`;
  const earlier = trail.findIndex((step) => step.id === id);
  if (earlier >= 0) return trail.slice(earlier);
  if (seen.has(id)) return undefined;
  seen.add(id);
  for (const read of reads) {
    const step = { origin, path, id, file: file.path, label: read.label };
    const cycle = read.origin && findCycle(read.origin, read.path, [...trail, step], seen);
    if (cycle) return cycle;
  }
  return undefined;
}
