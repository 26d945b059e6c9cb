import { describeWaits } from "../../live/unfinished.ts";
import type { Diagnostics } from "../../model/diagnostic.ts";
import { placeIn } from "../../model/resource.ts";
import type { LivePolicy } from "../../model/settings.ts";
import { Unknown } from "../../model/unknown.ts";
import { findUnknowns } from "../../model/value.ts";
import type { SettledComponent } from "../dialect.ts";
import { keyOf } from "./names.ts";
import { type Operation, readOperation } from "./operation.ts";
import type { Entry, Ledger } from "./record/ledger.ts";

/** The Operations that can be judged, and what the others need from a cluster. */
export function readOperations(
  written: readonly SettledComponent[],
  ledger: Ledger,
  live: LivePolicy,
  diagnostics: Diagnostics,
): { operations: Operation[]; unknowns: Unknown[] } {
  const operations: Operation[] = [];
  const unknowns: Unknown[] = [];
  for (const component of written) {
    const read = readOperation(component, diagnostics);
    if (!(read instanceof Unknown)) operations.push(read);
    else if (!read.failed && !read.pending) {
      unknowns.push(read);
      reportUnknown(component, read, ledger.get(keyOf(component.address)), live, diagnostics);
    }
  }
  return { operations, unknowns };
}

/** An Operation is never deferred: nothing would admit it, or keep it from running twice. */
function reportUnknown(
  component: SettledComponent,
  { waits }: Unknown,
  entry: Entry | undefined,
  live: LivePolicy,
  diagnostics: Diagnostics,
): void {
  const subject = `The Operation ${keyOf(component.address)}`;
  const lack = `needs ${describeWaits(waits)}, which only a cluster knows`;
  const at = placeIn(component, findUnknowns(component.value)[0]?.path ?? ["kind"]);
  const hint = "Once the cluster has the value, run `preapply observe` and commit what it records.";
  // Without its parameters, an Upgrade's release would fall back to what the instance says.
  const shapesRelease = entry?.changes?.some(({ carried }) => !carried);
  if (live === "error" || shapesRelease) {
    diagnostics.error({ code: "live-value", message: `${subject} ${lack}.`, at, hint });
  } else if (!entry || entry.state === "blocked") {
    const message = `${subject} is Blocked (DependencyMissing). It ${lack}.`;
    diagnostics.warning({ code: "operation-blocked", message, at, hint });
  }
}
