import { posix } from "node:path";
import { sha256 } from "../base/index.ts";
import { Diagnostics, hasErrors, type Problem } from "../compiler/diagnostics/index.ts";
import { type InputFile, notingReads } from "../compiler/model/index.ts";
import { clocksFor, holdsGoPointer, SECOND_CLOCK } from "./clocks.ts";
import { planHelm } from "./helm.ts";
import { type BuildRequest, type Invocation, TOOL_LIMITS } from "./invocation.ts";
import { planKustomize } from "./kustomize.ts";
import { ALWAYS, digestOfFiles, KeptOutput, thisHour } from "./outputs.ts";
import {
  encryptedOutput,
  missingTool,
  nulInArgument,
  overLimit,
  toolFailure,
  unstableOutput,
  unwritableName,
} from "./problems.ts";
import { findProgram, type Program } from "./program.ts";
import { runTool } from "./run-tool.ts";
import { withUnstableFieldsMarked } from "./unstable-fields.ts";

/**
 * What helm or kustomize prints for an app, as one source file. Unchanged inputs give the very same bytes
 * without running anything. Gives undefined after an error in the sources, and throws a `MachineFault` if
 * the machine fails.
 */
export async function buildApp(
  request: BuildRequest,
  diagnostics: Diagnostics,
): Promise<InputFile | undefined> {
  const { tool, app, variables } = request;
  const planDiagnostics = new Diagnostics();
  // A tool may get a file under another path, as with a chart's dependency. Messages need the project's.
  const inputs = new Map<string, Uint8Array>();
  const plan = tool === "helm" ? planHelm : planKustomize;
  const invocation = await plan({ ...request, tree: notingReads(request.tree, inputs) }, planDiagnostics);
  diagnostics.addAll(planDiagnostics.all.map((each) => inProject(each, invocation, inputs)));
  if (hasErrors(planDiagnostics.all)) return undefined;

  const program = await findProgram(tool, variables.PATH);
  if (!program) {
    diagnostics.error(missingTool(request, invocation));
    return undefined;
  }
  const helper = invocation.runsHelm ? await findProgram("helm", variables.PATH) : undefined;
  if (invocation.runsHelm && !helper) {
    diagnostics.error(missingTool(request, invocation, "helm"));
    return undefined;
  }
  const kept = new KeptOutput({ ...program, helper }, invocation, request);
  const result =
    (await kept.find()) ?? (await build(request, { ...program, helper }, invocation, inputs, kept));
  if (!(result instanceof Uint8Array)) {
    diagnostics.error(inProject(result, invocation, inputs));
    return undefined;
  }
  if (!mayHoldSops(request) && hasSopsFile(result)) {
    diagnostics.error(encryptedOutput(request, invocation));
    return undefined;
  }
  // The project's files count too, because messages point into them and the tool may get them rewritten.
  const digest = sha256(kept.key + digestOfFiles(inputs));
  return {
    path: posix.join(app.folder, `(${tool} output)`),
    bytes: result,
    build: { tool, folder: app.folder, inputs, flags: invocation.args, digest },
  };
}

/** Moves a problem from the copy of a dependency in charts/ to the file that it was copied from. */
function inProject<Found extends Problem>(
  problem: Found,
  { files }: Invocation,
  inputs: Invocation["files"],
): Found {
  const { at } = problem;
  if (!at || !("file" in at) || inputs.has(at.file.path)) return problem;
  const copy = files.get(at.file.path);
  const name = posix.basename(at.file.path);
  const [path] = [...inputs].find(([path, bytes]) => bytes === copy && posix.basename(path) === name) ?? [];
  return path === undefined ? problem : { ...problem, at: { ...at, file: { ...at.file, path } } };
}

async function build(
  request: BuildRequest,
  program: Program,
  invocation: Invocation,
  inputs: Invocation["files"],
  kept: KeptOutput,
): Promise<Uint8Array | Problem> {
  if (invocation.args.some((argument) => argument.includes("\0"))) return nulInArgument(request, invocation);
  const limits = { ...TOOL_LIMITS, ...request.limits };
  const clocks = request.tool === "helm" || invocation.runsHelm ? clocksFor(invocation) : undefined;
  const period = clocks?.some(({ pauseMs }) => pauseMs) ? thisHour() : ALWAYS;
  const results = await runTool(program, invocation, limits, clocks);
  const [only] = clocks?.length === 1 ? results : [];
  if (only?.type === "printed" && holdsGoPointer(only.output)) {
    results.push(...(await runTool(program, invocation, limits, [SECOND_CLOCK])));
  }

  const printed: Buffer[] = [];
  for (const result of results) {
    if (result.type === "failed") return toolFailure(request, invocation, inputs, result.errorText);
    if (result.type === "over-limit") return overLimit(request, invocation, result.limit, limits);
    if (result.type === "unwritable") return unwritableName(request, result.path);
    printed.push(result.output);
  }

  const [first, second = first] = printed as [Buffer, Buffer?];
  const output = request.isFollowed ? withUnstableFieldsMarked(first, second) : first.equals(second) && first;
  if (!output) return unstableOutput(request, invocation, first.toString(), second.toString());
  await kept.keep(output, period);
  return output;
}

/** Flux does not check a SOPS file's signature, so it decrypts one that kustomize has rewritten. */
function mayHoldSops({ tool, isForFlux, isFollowed }: BuildRequest): boolean {
  return Boolean(isFollowed || (isForFlux && tool === "kustomize"));
}

function hasSopsFile({ buffer, byteOffset, length }: Uint8Array): boolean {
  const output = Buffer.from(buffer, byteOffset, length);
  return output.includes("\nsops:\n") && output.includes("ENC[");
}
