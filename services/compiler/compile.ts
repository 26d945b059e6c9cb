import type { Memo } from "./cache/index.ts";
import { CompileCache } from "./compile-cache.ts";
import { type Diagnostic, errorsIn } from "./diagnostics/index.ts";
import type { CompileInput } from "./input.ts";
import { type HeldApp, ignoreProgress, type OnProgress } from "./model/index.ts";
import type { Compilation, PendingRender } from "./render.ts";
import { runStages, type StagesResult } from "./run-stages.ts";
import type { ExpansionCache } from "./stages/expand/index.ts";
import { appOfDiagnostic, HeldApps } from "./stages/hold/index.ts";
import { reportDiagnostics } from "./stages/report/index.ts";

/**
 * Compiles one environment. It is pure: the same input gives the same result, with or without a cache.
 * Without one, a render shares nothing with any other.
 *
 * Some of what a render needs shows only once the sources are expanded, such as which chart to build and
 * with what values. The compiler cannot run helm, so it then returns requests instead of a render. The
 * caller answers them in `CompileInput.charts` and compiles again.
 */
export function compile(
  given: CompileInput,
  cache = new CompileCache(),
  onProgress: OnProgress = ignoreProgress,
): Compilation | PendingRender {
  const { input, memo, expansions, known, keep } = cache.open(given);
  const result = known ?? compileAnew(input, expansions, memo, onProgress);
  if (!("requests" in result)) keep(result);
  return result;
}

function compileAnew(
  input: CompileInput,
  expansions: ExpansionCache,
  memo: Memo,
  onProgress: OnProgress,
): Compilation | PendingRender {
  const run = (stagesInput: CompileInput): StagesResult | PendingRender =>
    runStages(stagesInput, expansions, memo, onProgress);

  const whole = run(input);
  if ("requests" in whole) return whole;
  const result: Outcome | PendingRender = (input.holding && holdApps(input, whole, run, memo)) ?? whole;
  if ("requests" in result) return result;

  const { render, held, diagnostics, resources } = result;
  const reported = diagnostics.length > 0 ? reportDiagnostics(diagnostics, resources(), memo) : [];
  return { ...render, held: held?.all ?? [], heldSources: held?.sources ?? [], diagnostics: reported };
}

interface Outcome extends Pick<StagesResult, "render" | "diagnostics" | "resources"> {
  readonly held?: HeldApps;
}

/**
 * Renders the healthy apps against what the others last published. Gives undefined if no app needs holding,
 * or if that does not help, because an error is no single app's.
 *
 * Each further run may show more apps to hold. If the first run took an app through a stage without error, an
 * error there now comes from what is held, and is no mistake to report. The last stages run only once there are
 * no errors, so what they find is the app's own.
 */
function holdApps(
  input: CompileInput,
  whole: StagesResult,
  run: (input: CompileInput) => StagesResult | PendingRender,
  memo: Memo,
): Outcome | PendingRender | undefined {
  const appOf = appOfDiagnostic(input);
  function appsWithErrors(diagnostics: readonly Diagnostic[], held: Omit<HeldApp, "app">): HeldApp[] {
    const apps = diagnostics
      .filter(({ severity }) => severity === "error")
      .flatMap((error) => appOf(error) ?? []);
    return apps.map((app) => ({ ...held, app }));
  }

  let more = [...(input.holding?.apps ?? []), ...appsWithErrors(whole.diagnostics, HAS_ERRORS)];
  if (more.length === 0) return undefined;
  const held = new HeldApps(input, whole.expanded, memo);
  const own = [...whole.diagnostics];

  while (more.length > 0) {
    held.add(more);
    const partial = run(held.input());
    if ("requests" in partial) return partial;
    own.push(...errorsIn(partial.lateDiagnostics));
    more = [
      ...appsWithErrors(partial.diagnostics, NEEDS_HELD_APP),
      ...held.withLostDefinitions(partial.expanded),
      ...appsWithErrors(partial.lateDiagnostics, HAS_ERRORS),
    ].filter(({ app }) => !held.has(app));
    if (more.length > 0 || partial.hasFailed) continue;

    const isOfHeldApp = (diagnostic: Diagnostic): boolean => held.has(appOf(diagnostic) ?? "");
    return {
      render: { ...partial.render, usesExternalState: true },
      held,
      diagnostics: [
        ...own.filter(isOfHeldApp),
        ...partial.diagnostics.filter(({ code }) => code !== "no-sources"),
      ],
      resources: () => [...whole.resources(), ...partial.resources()],
    };
  }
  return undefined;
}

const HAS_ERRORS = { cause: "error", because: "it has errors" } as const;
const NEEDS_HELD_APP = {
  cause: "dependency",
  because: "it does not render with the held apps as they are published",
} as const;
