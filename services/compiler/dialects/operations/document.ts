import { Diagnostics, hasErrors } from "../../model/diagnostic.ts";
import { describeIdentity } from "../../model/identity.ts";
import { addressOf, type Resource } from "../../model/resource.ts";
import type { Unknown } from "../../model/unknown.ts";
import { admit } from "../../schema/admit.ts";
import type { Schema } from "../../schema/schema.ts";

/** Checks a document against its schema. What stands in for the product of a failed expression has no errors of its own. */
export function fitsSchema(
  document: Resource & { readonly doubts?: readonly Unknown[] },
  schema: Schema,
  diagnostics: Diagnostics,
): boolean {
  if (document.doubts?.some(({ failed }) => failed)) return false;
  const found = new Diagnostics();
  admit(document, schema, found);
  diagnostics.within(describeIdentity(addressOf(document.value))).addAll(found.all);
  return !hasErrors(found.all);
}
