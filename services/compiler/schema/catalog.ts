import type { Schema } from "./schema.ts";

export interface KindSchema {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** True for the kinds that every API server has. */
  readonly builtIn: boolean;
  /** Of the whole object, `apiVersion`, `kind` and `metadata` included. */
  readonly schema: Schema;
}

/** The kinds that an environment knows: built in, from CRDs, and declared by definitions. */
export interface SchemaCatalog {
  find(apiVersion: string, kind: string): KindSchema | undefined;
  /** A kind with no schema, in any version, counts as namespaced. */
  isNamespaced(apiVersion: string, kind: string): boolean;
}
