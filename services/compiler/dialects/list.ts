import type { Dialect } from "./dialect.ts";

/** The first dialect that claims an object expands it. */
export const DIALECTS: readonly Dialect[] = [];
