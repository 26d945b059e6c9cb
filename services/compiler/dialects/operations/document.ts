import { type Diagnostic, Diagnostics } from "../../model/diagnostic.ts";
import type { Resource } from "../../model/resource.ts";
import { admit } from "../../schema/admit.ts";
import type { Schema } from "../../schema/schema.ts";

/** A document checked against its schema, with the findings kept apart so that the caller can act on them. */
export function admitted(
  document: Resource,
  schema: Schema,
): Resource & { readonly diagnostics: readonly Diagnostic[] } {
  const found = new Diagnostics();
  return { ...admit(document, schema, found), diagnostics: found.all };
}
