import { atPin, hasErrors, Refusal } from "../compiler/diagnostics/index.ts";
import {
  type BuiltChart,
  type Compilation,
  CompileCache,
  type CompileInput,
  compareReports,
  compile,
  type Render,
} from "../compiler/index.ts";
import { ignoreProgress, notingReads, PROJECT_FILE } from "../compiler/model/index.ts";
import { compileFlat } from "./follow/flatten.ts";
import { withFollowed } from "./follow/follow.ts";
import { findLostEdits } from "./follow/lost-edits.ts";
import { gatherInput, type RenderRequest, type WithProgress } from "./input.ts";
import { answerRequests } from "./requested-charts.ts";
import { findStrayDefinitions, mayLackDefinition } from "./stray-definitions.ts";

/** Renders one environment. The command line, the library and the workers all come through here. */
export async function renderEnvironment(request: RenderRequest): Promise<Render> {
  return compileInput(await gatherInput(request), request);
}

/** Compiles, and adds to the diagnostics what the compiler cannot know: what lies outside its input, and where that came from. */
export async function compileInput(gathered: CompileInput, request: RenderRequest): Promise<Render> {
  const run = (input: CompileInput): Promise<Compilation> => compileWithAnswers(input, request);
  const compiled = await (gathered.environment.follow === "flatten"
    ? compileFlat(gathered, request, run)
    : run(gathered));
  const render = await withFollowed(compiled, gathered, request);
  const { isStandalone, pin, severity } = gathered.environment;
  const mustLook = request.findsStrayDefinitions || severity["stray-definition"] === "error";
  const looksAround = !isStandalone && (mustLook || mayLackDefinition(render, request.memo));
  const strays = looksAround ? await findStrayDefinitions(request, gathered) : [];
  const lostEdits = await findLostEdits(render, gathered, request);
  const outside = [...strays, ...lostEdits].map((each) => ({ ...each, isAfterRender: true as const }));
  const diagnostics = [...render.diagnostics, ...outside].sort(compareReports);
  // Where the pin names nothing, the project's own files stand in for its.
  const isAtPin = pin !== undefined && !diagnostics.some(({ code }) => code === "pin-not-found");
  return {
    ...render,
    // `severity` may have made an error of these, and holding an app would not mend one.
    faultyApps: hasErrors(outside) ? new Set([...render.faultyApps, undefined]) : render.faultyApps,
    remotes: gathered.remotes,
    diagnostics: isAtPin
      ? diagnostics.map((each) =>
          each.pin === undefined ? atPin(each, pin, `any file but ${PROJECT_FILE}`) : each,
        )
      : diagnostics,
  };
}

/** Compiles, and answers the compiler's requests until it has none left. */
async function compileWithAnswers(gathered: CompileInput, request: RenderRequest): Promise<Compilation> {
  // Even a single render needs a cache, so that a second attempt repeats only what the answers changed.
  const { cache = new CompileCache(), withProgress = withoutProgress } = request;
  const { environment, limits } = gathered;
  let charts: ReadonlyMap<string, BuiltChart> = new Map();
  const chartFiles = new Map<string, Uint8Array>();
  const recorded = { ...request, tree: notingReads(request.tree, chartFiles) };

  // An answer can lead to a new request, in the way that one component can produce another.
  for (let depth = 0; depth <= limits.expansionDepth; depth++) {
    const input = { ...gathered, charts, filesRead: [...(gathered.filesRead ?? []), ...chartFiles.keys()] };
    const result = withProgress(environment.name, (onProgress) => compile(input, cache, onProgress));
    if (!("requests" in result)) return result;
    charts = new Map([...charts, ...(await answerRequests(result.requests, recorded, gathered))]);
  }
  throw new Refusal({
    code: "limit-exceeded",
    message: `Each chart that was built for "${environment.name}" called for another, past the limit of ${limits.expansionDepth} (expansionDepth).`,
    hint: "Look for an ApplicationInstance whose values depend on one of its own Operations.",
  });
}

const withoutProgress: WithProgress = (_environment, work) => work(ignoreProgress);
