import picomatch from "picomatch";
import type { Diagnostics } from "../model/diagnostic.ts";
import { deleteIn, mapAt } from "../model/path.ts";
import { placeIn, type Resource } from "../model/resource.ts";
import { LIVE_POLICIES, type LivePolicy } from "../model/settings.ts";
import { closestName, didYouMean } from "../model/suggest.ts";
import type { Value, ValueMap } from "../model/value.ts";

const PREFIX = "preapply.dev/";
const ENVIRONMENTS = `${PREFIX}environments`;
const LIVE = `${PREFIX}live`;
const RENDER = `${PREFIX}render`;
const STEERING_KEYS = [ENVIRONMENTS, LIVE, RENDER];
const ANNOTATIONS = ["metadata", "annotations"];

/** What a document's own annotations ask for. */
export interface Steering {
  /** The object without those annotations. */
  readonly object: Resource;
  readonly isIncluded: boolean;
  readonly isExpanded: boolean;
  readonly live?: LivePolicy;
}

export interface EnvironmentNames {
  readonly current: string;
  readonly all: readonly string[];
}

export function readSteering(
  object: Resource,
  environments: EnvironmentNames,
  diagnostics: Diagnostics,
): Steering {
  const annotations = mapAt(object.value, "metadata", "annotations");
  const ours = annotations ? [...annotations.keys()].filter((key) => key.startsWith(PREFIX)) : [];
  if (!annotations || ours.length === 0) return { object, isIncluded: true, isExpanded: true };

  for (const key of ours) checkSpelling(object, key, diagnostics);
  return {
    object: { ...object, value: withoutAnnotations(object.value, STEERING_KEYS) },
    isIncluded: isForEnvironment(object, annotations.get(ENVIRONMENTS), environments, diagnostics),
    isExpanded: choice(object, RENDER, annotations.get(RENDER), ["true", "false"], diagnostics) !== "false",
    live: choice(object, LIVE, annotations.get(LIVE), LIVE_POLICIES, diagnostics),
  };
}

/** A copy without these annotations, and without the map itself if they were all that it held. */
export function withoutAnnotations(manifest: ValueMap, keys: readonly string[]): ValueMap {
  const stripped = keys.reduce((value, key) => deleteIn(value, [...ANNOTATIONS, key]), manifest);
  const isEmptied = stripped !== manifest && mapAt(stripped, ...ANNOTATIONS)?.size === 0;
  return isEmptied ? deleteIn(stripped, ANNOTATIONS) : stripped;
}

function checkSpelling(object: Resource, key: string, diagnostics: Diagnostics): void {
  if (STEERING_KEYS.includes(key)) return;
  const names = STEERING_KEYS.map((known) => known.slice(PREFIX.length));
  const meant = key === `${PREFIX}env` ? "environments" : closestName(key.slice(PREFIX.length), names);
  if (meant === undefined) return;
  diagnostics.error({
    code: "invalid-annotation",
    message: `preapply has no annotation "${key}".`,
    at: placeIn(object, [...ANNOTATIONS, key], "key"),
    hint: `Did you mean "${PREFIX}${meant}"?`,
  });
}

function choice<Choice extends string>(
  object: Resource,
  key: string,
  value: Value | undefined,
  choices: readonly Choice[],
  diagnostics: Diagnostics,
): Choice | undefined {
  const chosen = choices.find((candidate) => candidate === String(value));
  if (value === undefined || chosen !== undefined) return chosen;
  diagnostics.error({
    code: "invalid-annotation",
    message: `"${key}" must be one of ${choices.join(", ")}.`,
    at: placeIn(object, [...ANNOTATIONS, key]),
    hint: didYouMean(String(value), choices, "Correct it, or remove the annotation."),
  });
  return undefined;
}

function isForEnvironment(
  object: Resource,
  value: Value | undefined,
  environments: EnvironmentNames,
  diagnostics: Diagnostics,
): boolean {
  if (value === undefined) return true;
  const globs = typeof value === "string" ? (value.match(/(?:[^\s,{]|\{[^}]*\})+/g) ?? []) : [];
  if (globs.length === 0) {
    diagnostics.error({
      code: "invalid-annotation",
      message: `"${ENVIRONMENTS}" must be text that names at least one environment.`,
      at: placeIn(object, [...ANNOTATIONS, ENVIRONMENTS]),
      hint: 'Give names or globs, separated by commas: "staging,prod-*".',
    });
    return false;
  }
  for (const glob of globs.filter(
    (candidate) => !environments.all.some((name) => matches(name, candidate)),
  )) {
    diagnostics.warning({
      code: "unknown-environment",
      message: `"${glob}" matches no environment.`,
      at: placeIn(object, [...ANNOTATIONS, ENVIRONMENTS]),
      hint: didYouMean(glob, environments.all, `The environments are ${environments.all.join(", ")}.`),
    });
  }
  const barred = globs.filter((glob) => glob.startsWith("!"));
  const allowed = globs.filter((glob) => !glob.startsWith("!"));
  const isMatch = (glob: string): boolean => matches(environments.current, glob);
  return barred.every(isMatch) && (allowed.length === 0 || allowed.some(isMatch));
}

function matches(name: string, glob: string): boolean {
  // Without extended globs, no pattern can make the match take exponential time.
  return picomatch.isMatch(name, glob, { noextglob: true });
}
