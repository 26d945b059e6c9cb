import fc from "fast-check";
import { expect, it } from "vitest";
import { Diagnostics } from "../../services/compiler/diagnostics/index.ts";
import { createCatalog } from "../../services/compiler/kubernetes/index.ts";
import { findViolations } from "../../services/compiler/kubernetes/schema/validation/validate.ts";
import { fromPlain } from "../../services/compiler/model/index.ts";

/** Each is right for at most one of the fields, and the objects below share them. */
const PARTS = [
  [{ port: 80 }],
  [{ port: 80 }, { port: 80 }],
  [{}],
  ["192.0.2.1"],
  { app: "web" },
  { app: 1 },
].map((part) => fromPlain(part));
const FIELDS = ["ports", "externalIPs", "selector"];

it("finds the same faults in objects that share parts, whether or not it skips those that passed", () => {
  const { compiled } = createCatalog([], [], new Diagnostics()).find("v1", "Service");
  const spec = fc.array(fc.tuple(fc.constantFrom(...FIELDS), fc.constantFrom(...PARTS)), { maxLength: 3 });
  const call = fc.tuple(spec, fc.constantFrom("whole", "whole", "partial"));
  const sound = new Map();
  let faults = 0;
  for (const [fields, mode] of fc.sample(call, { seed: 1, numRuns: 500 })) {
    const manifest = new Map([["spec", new Map(fields)]]);
    const expected = findViolations(manifest, compiled, mode);
    expect(findViolations(manifest, compiled, mode, [], sound)).toEqual(expected);
    faults += expected.length;
  }
  expect(faults).toBeGreaterThan(100);
  expect(sound.size).toBeGreaterThan(FIELDS.length);
});
