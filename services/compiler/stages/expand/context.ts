import type { Diagnostics } from "../../diagnostics/index.ts";
import type { AppValues, EnvironmentValues } from "../../fields/index.ts";
import type { AppInput, CompileInput } from "../../input.ts";
import type { EnvironmentNames } from "../../kubernetes/index.ts";
import { namespaceOfApp, type Place } from "../../model/index.ts";
import type { Observed } from "../observed/index.ts";
import type { ExpandedSource } from "./expanded-source.ts";
import type { Library } from "./library.ts";
import type { Provenance } from "./provenance.ts";
import type { Reader } from "./reader.ts";
import type { Selections } from "./selections.ts";

/** What every source of one render is expanded against. It does not change between rounds. */
export interface RenderScope extends Pick<CompileInput, "environment" | "limits"> {
  readonly environments: EnvironmentNames;
  readonly library: Library;
  readonly observed: Observed;
  readonly selections: Selections;
}

/** What every source of one app is expanded against. A cached result keeps it, so it holds no source file. */
export interface AppScope {
  /** The `namespace` setting, filled in for this app. */
  readonly namespace: string | undefined;
  readonly namespacePlace: Place | undefined;
  readonly values: AppValues;
  readonly scope: RenderScope;
}

/** What the components of one source share while it is expanded. */
export interface SourceContext extends AppScope {
  readonly reader: Reader;
  readonly result: ExpandedSource;
  readonly provenance: Provenance;
  readonly diagnostics: Diagnostics;
}

export function appScope(app: AppInput, scope: RenderScope, values: EnvironmentValues): AppScope {
  const namespace = namespaceOfApp(app, scope.environment);
  return {
    namespace: namespace?.name,
    namespacePlace: namespace?.place,
    values: values.forApp(app.name),
    scope,
  };
}
