import { posix } from "node:path";
import { megabytes } from "../base/index.ts";
import type { Problem } from "../compiler/diagnostics/index.ts";
import { KUSTOMIZATION_FILES } from "../compiler/kubernetes/index.ts";
import { type Span, wholeFile } from "../compiler/model/index.ts";
import { PublicWords } from "./complaint/public-words.ts";
import { retell } from "./complaint/retell.ts";
import { OLDEST_HELM } from "./helm.ts";
import type { BuildRequest, Invocation, ToolLimits } from "./invocation.ts";
import { MAX_OUTPUT_BYTES } from "./sandbox/execute.ts";
import { quoteForShell } from "./sandbox/shell.ts";

export function missingTool(request: BuildRequest, invocation: Invocation, tool = request.tool): Problem {
  const { app } = request;
  return {
    code: "tool-not-installed",
    message: `App ${app.name} is built by ${tool}, which is not on PATH.`,
    at: mainFile(request, invocation),
    hint: `Install ${tool} wherever preapply runs, the service's workers included.`,
  };
}

export function overLimit(
  request: BuildRequest,
  invocation: Invocation,
  limit: "time" | "output" | "memory",
  { timeMs, memoryBytes }: ToolLimits,
): Problem {
  const amounts = {
    time: `${timeMs / 1000} seconds`,
    output: `${megabytes(MAX_OUTPUT_BYTES)} of output`,
    memory: `${memoryBytes / 2 ** 20} MiB of memory`,
  };
  return {
    code: "tool-limit-exceeded",
    message: `${request.tool} was stopped, as building app ${request.app.name} took more than ${amounts[limit]}.`,
    at: mainFile(request, invocation),
    hint: "Look for a loop without end, or split the app.",
  };
}

export function nulInArgument(request: BuildRequest, invocation: Invocation): Problem {
  return {
    code: "tool-failed",
    message: `A name or a parameter of app ${request.app.name} holds a NUL character, which ${request.tool} cannot be given.`,
    at: mainFile(request, invocation),
    hint: "Remove the character, or put the value in a values file.",
  };
}

export function unwritableName({ tool }: BuildRequest, path: string): Problem {
  return {
    code: "tool-failed",
    message: `This file cannot be copied for ${tool}: its name is too long, or is also that of a folder.`,
    at: wholeFile(path),
    hint: "Rename the file.",
  };
}

/** kustomize repeats helm's error, between words of its own. */
const HELM_IN_KUSTOMIZE = /^Error: .*?(Error: .*): unable to run: 'helm /s;

/** `inputs` are the project's files as they are written, which the tool may have got in another form. */
export function toolFailure(
  request: BuildRequest,
  invocation: Invocation,
  inputs: Invocation["files"],
  errorText: string,
): Problem {
  const { tool, app } = request;
  const ofHelm = invocation.runsHelm ? HELM_IN_KUSTOMIZE.exec(errorText.slice(0, 10_000))?.[1] : undefined;
  const failedTool = ofHelm === undefined ? tool : "helm";
  const words = new PublicWords(
    new Map([...invocation.files, ...inputs]),
    invocation.args.map(withoutValue),
    failedTool === "helm",
  );
  const reason =
    retell(failedTool, ofHelm ?? errorText, words) || "its message is not shown, as it may hold a secret.";
  const place = tool === "helm" ? placeInChart(request, invocation, errorText, words) : undefined;
  return {
    code: "tool-failed",
    message: `${tool} could not build app ${app.name}: ${reason}`,
    at: place ?? mainFile(request, invocation),
    hint: hintFor(request, invocation, errorText),
    isScreened: true,
  };
}

/** Errors of helm that come from the way we run it, each with its hint. */
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/missing in charts\//, "Give the dependency a `repository` in Chart.yaml, or commit it under charts/."],
  [/unknown flag: --skip-schema/, `Install helm ${OLDEST_HELM.major}.${OLDEST_HELM.minor} or newer.`],
  [/invalid release name/, "The release is named after the app. Give it another name in `helm.release`."],
  [
    /requires kubeVersion|invalid kube version/,
    "State your cluster's version in `kubernetes`, or for this app in `helm.kubeVersion`.",
  ],
];

function hintFor({ tool }: BuildRequest, invocation: Invocation, errorText: string): string {
  const [, remedy] = REMEDIES.find(([pattern]) => pattern.test(errorText)) ?? [];
  const command = [tool, ...argumentsToShow(invocation).map(withoutValue).map(quoteForShell)].join(" ");
  return remedy ?? `Run \`${command}\` to see the whole message.`;
}

/** helm is told of a hundred APIs and more. A command for a person has only those that the chart mentions. */
function argumentsToShow({ args, files }: Invocation): string[] {
  const texts = [...files.values()].map((bytes) => new TextDecoder().decode(bytes));
  const asking = texts.filter((text) => text.includes("APIVersions"));
  return args.filter((argument) => {
    const api = /^--api-versions=(.*)/.exec(argument)?.[1];
    return api === undefined || asking.some((text) => text.includes(api));
  });
}

/** What is assigned on helm's command line may be a secret. */
function withoutValue(argument: string): string {
  return argument.replace(/^(--set(?:-string)?=[^=]*=).*/s, "$1...");
}

/** A template, as in `web/templates/service.yaml:12:5`. The first step is the chart's name. */
const TEMPLATE = /[^\s/(]{1,250}\/([^\s:)]{1,1000}\.(?:ya?ml|tpl|txt))(?::(\d+))?/;
const UNPARSED_VALUES = /^Error: (?:cannot load|failed to parse) (\S+):(?:.*?\bline (\d+):)?/m;

/** The file and the line that helm names. The line is quoted only if it is public code. */
function placeInChart(
  { app }: BuildRequest,
  { files }: Invocation,
  errorText: string,
  words: PublicWords,
): Span | undefined {
  const head = errorText.slice(0, 10_000);
  const [, name = "", number] = UNPARSED_VALUES.exec(head) ?? TEMPLATE.exec(head) ?? [];
  const path = name.startsWith("./") ? posix.normalize(name) : posix.join(app.folder, name);
  const bytes = files.get(path);
  if (!bytes) return undefined;
  if (!number) return wholeFile(path);

  const text = new TextDecoder().decode(bytes);
  const lines = text.split("\n", Math.max(1, Number(number)));
  const line = (lines.at(-1) ?? "").trimStart();
  if (!words.areSpelt(line.trimEnd())) {
    const blank = "\n".repeat(lines.length - 1);
    return { file: { path, text: blank }, start: blank.length, end: blank.length };
  }
  const end = lines.join("\n").length;
  return { file: { path, text }, start: end - line.length, end };
}

/** Names the template and the key that differ, but not their values, which are often passwords. */
export function unstableOutput(
  request: BuildRequest,
  invocation: Invocation,
  first: string,
  second: string,
): Problem {
  const [lines, others] = [first.split("\n"), second.split("\n")];
  const index = lines.findIndex((line, index) => line !== others[index]);
  const source = lines.slice(0, index + 1).findLast((line) => line.startsWith("# Source: ")) ?? "";
  const template = posix.join(request.app.folder, TEMPLATE.exec(source)?.[1] ?? "");
  const key = /^[\s-]*([\w./-]+): /.exec(lines[index] ?? "")?.[1];
  return {
    code: "tool-output-unstable",
    message: `The chart of app ${request.app.name} gives different output each time${key ? `, first at "${key}"` : ""}. Every render would change the cluster.`,
    at: invocation.files.has(template) ? wholeFile(template) : mainFile(request, invocation),
    hint: "Look for randAlphaNum, genCA, uuidv4 or now. Most charts take a fixed value, or the name of an existing Secret, instead.",
  };
}

export function encryptedOutput(request: BuildRequest, invocation: Invocation): Problem {
  return {
    code: "tool-output-encrypted",
    message: `${request.tool} rewrote a SOPS file of app ${request.app.name}, which breaks its signature.`,
    at: mainFile(request, invocation),
    hint: "Move the SOPS file into an app of plain manifests, where it is published byte for byte. Under `ordering: flux` a kustomization may keep it.",
  };
}

function mainFile({ app, tool }: BuildRequest, invocation: Invocation): Span {
  const names = tool === "helm" ? ["Chart.yaml"] : KUSTOMIZATION_FILES;
  const paths = names.map((name) => posix.join(app.folder, name));
  return wholeFile(paths.find((path) => invocation.files.has(path)) ?? app.folder);
}
