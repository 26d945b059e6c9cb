/** Bounds on one render, all well above real use. Whoever runs the render sets them, never the repository. */
export interface Limits {
  /** Levels of nesting in one YAML document. */
  readonly yamlDepth: number;
  /** Values that aliases may add to one YAML file. */
  readonly yamlAliasValues: number;
  /** Steps that one CEL expression may take. */
  readonly celCost: number;
  /** UTF-16 units in one string, or bytes in one byte string, that CEL builds. */
  readonly celStringLength: number;
  /** Levels of components producing components. */
  readonly expansionDepth: number;
  /** Objects in one environment. */
  readonly objects: number;
}

export const DEFAULT_LIMITS: Limits = {
  yamlDepth: 100,
  yamlAliasValues: 100_000,
  celCost: 10_000_000,
  celStringLength: 8_000_000,
  expansionDepth: 20,
  objects: 250_000,
};
