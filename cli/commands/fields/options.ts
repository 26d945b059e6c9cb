/** What knot8 exits with on wrong usage. Scripts written for it may test for this. */
export const KNOT8_USAGE_STATUS = 80;

/** The flags that every `fields` command has. */
export interface ManifestOptions {
  readonly filename?: readonly string[];
  readonly file?: readonly string[];
  readonly schema?: string;
}
