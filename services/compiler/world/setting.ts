import type { EnvironmentValues } from "../fields/app-values.ts";
import type { EnvironmentNames } from "../load/steering.ts";
import type { CompileInput } from "../model/input.ts";
import type { Library } from "./library.ts";
import type { Observed } from "./observed.ts";

/** What every source of one render is expanded against. It does not change between rounds. */
export interface Setting {
  readonly input: CompileInput;
  readonly environments: EnvironmentNames;
  readonly library: Library;
  readonly observed: Observed;
  readonly values: EnvironmentValues;
}
