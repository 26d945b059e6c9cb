import { concatMap } from "../../base/index.ts";
import type { Memo } from "../cache/index.ts";
import { anyFieldNameOf } from "../fields/index.ts";
import {
  getIn,
  isScalar,
  type Origin,
  type Path,
  type Place,
  type RenderedObject,
  type Resource,
  resourceOf,
  type Value,
  type ValueMap,
} from "../model/index.ts";
import type { Render } from "../render.ts";
import { isOnlyPath, isPureExpression, looksLikeExpression } from "./expression-text.ts";
import { type LineageStep, namesOf, walkLineage } from "./lineage.ts";
import { isCredentialName, isHarmlessName } from "./names.ts";
import {
  credentialsIn,
  decodeBase64,
  hashTermsFor,
  looksRandom,
  type SearchTerm,
  SHORTEST_SEARCH_TERM,
  searchTerm,
  searchTermsFor,
} from "./search-terms.ts";
import { leafPaths, mayHoldSecrets, secretParts } from "./secret-fields.ts";

// Scans the Secret data of a document for two things: the places in the source files that it was computed
// from, and the texts to search for wherever else a secret may have been copied.

/** A field in a source file, or a value given by a flag, whose text goes into a Secret. */
export interface SecretSource {
  /** From `sourceKey`. */
  readonly key: string;
  /**
   * True if its name, or that of a field it passes through, is a credential's. It is then secret even if it
   * looks harmless.
   */
  readonly isCredential: boolean;
}

/** What one document's Secret data makes secret. */
export interface SecretScan {
  readonly sources: SecretSource[];
  readonly terms: SearchTerm[];
}

/** Undefined for a document with no Secret data. */
export function scanDocument({ value, origin }: Resource, memo: Memo): SecretScan | undefined {
  const parts = secretParts(value, memo);
  return parts.length > 0 ? memo.call(scanParts, value, origin, parts) : undefined;
}

function scanParts(value: ValueMap, origin: Origin, parts: readonly Path[]): SecretScan {
  const resource = { value, origin };
  const scan: SecretScan = { sources: [], terms: [] };
  const isTemplate = value.get("kind") !== "Secret";
  for (const part of parts) {
    for (const path of leafPaths(value, part)) {
      scanValue(resource, path, isTemplate, scan);
      if (!isTemplate) scan.terms.push(...misplacedTerms(value, path, path.length - part.length));
    }
  }
  return scan;
}

/**
 * Keys are public, but a slip can make a key of a secret: `password: {x}`, or a line of an env file that has
 * no `=`, or only the padding of base64. Such a key is not valid, or has no value.
 */
function misplacedTerms(secret: ValueMap, path: Path, depth: number): SearchTerm[] {
  const key = path.at(-1);
  const value = getIn(secret, path);
  if (typeof key !== "string" || depth === 0) return [];
  const isEmpty = value === null || value === "" || value === "=" || value === "PQ==";
  const isMisplaced = !/^[\w.-]+$/.test(key) || (isEmpty && (depth > 1 || looksRandom(key)));
  return isMisplaced
    ? [searchTerm(key, key, "as-value"), ...searchTermsFor(key, false)].filter(isSearchable)
    : [];
}

function isSearchable({ text }: SearchTerm): boolean {
  return text.length >= SHORTEST_SEARCH_TERM;
}

/** The key of the source that stands for all the Secrets which one run of helm printed. */
export function chartKeyOf({ trace }: LineageStep): string | undefined {
  const file = trace?.place.document.file;
  return file?.build?.tool === "helm" ? `\0${file.path}` : undefined;
}

export function scanRender(
  { objects, followed, components, withheld, heldSources }: Render,
  memo: Memo,
): SecretScan[] {
  const unpublished = [
    ...withheld.map(({ draft }) => draft),
    ...heldSources.flatMap(({ resources }) => resources),
  ];
  const scans = unpublished.flatMap((resource) => scanDocument(resource, memo) ?? []);
  const ofApps = [...memo.runsOfApp(objects), ...memo.runsOfApp(components)];
  return [
    ...scans,
    ...concatMap(ofApps, (documents) => memo.call(scanDocuments, documents, memo)),
    ...scanDocuments(followed, memo),
  ];
}

function scanDocuments(
  documents: readonly Pick<RenderedObject, "address" | "manifest" | "origin">[],
  memo: Memo,
): SecretScan[] {
  return documents
    .filter(({ address }) => mayHoldSecrets(address))
    .flatMap((document) => scanDocument(resourceOf(document), memo) ?? []);
}

/** Identifies a text at a place. The key is the same in every revision and for every parse of the file. */
export function sourceKey({ document, path }: Place, written: Value | undefined): string {
  return [document.file.path, ...path, textOf(written)].join("\0");
}

/**
 * A value from a flag is keyed by its field's name, because its place is just one of the field's
 * declarations.
 */
export function sourceKeyOf(step: LineageStep): string | undefined {
  return flagOf(step) ?? (step.trace && sourceKey(step.trace.place, step.written));
}

/** The name of the field, if this step is a value that a flag gave. */
export function flagOf({ trace }: LineageStep): string | undefined {
  const isDeclaration = anyFieldNameOf(String(trace?.place.path.at(-1))) !== undefined;
  return trace?.type === "value" && isDeclaration ? trace.detail : undefined;
}

export function textOf(value: Value | undefined): string | undefined {
  return isScalar(value) && value !== null ? String(value) : undefined;
}

/** One value of a Secret. */
interface SecretValue {
  readonly key: string;
  /** Decoded. Undefined while it is unknown, or still an expression. */
  readonly text: string | undefined;
}

function scanValue(resource: Resource, path: Path, isTemplate: boolean, scan: SecretScan): void {
  const key = String(path.at(-1));
  const stored = textOf(getIn(resource.value, path));
  const isExpression = isTemplate && stored !== undefined && looksLikeExpression(stored);
  if (isExpression && isPureExpression(stored)) return;

  const decoded = stored !== undefined && path.includes("data") ? decodeBase64(stored) : undefined;
  const text = isExpression ? undefined : (decoded ?? stored);
  if (isExpression || isHarmlessName(key)) scan.terms.push(...literalTerms(decoded ?? stored ?? ""));
  else if (text !== undefined) scan.terms.push(...searchTermsFor(text, isCredentialName(key)));
  // Data that was meant to be base64 and is not may still decode, to something else.
  if (stored && decoded && !isHarmlessName(key)) {
    scan.terms.push(...encodedTerms(stored, decoded, key));
  }
  scanLineage(resource, path, { key, text }, scan);
}

function encodedTerms(stored: string, decoded: string, key: string): SearchTerm[] {
  if (decoded.length < 6 && !isCredentialName(key)) return [];
  return stored.length >= 8 ? [searchTerm(stored, decoded.trim(), "anywhere")] : [];
}

/** Search terms for only the credentials that are written in a text, such as the password in a URL. */
function literalTerms(expression: string): SearchTerm[] {
  const literals = credentialsIn(expression).filter((text) => !/[${}]/.test(text));
  return literals.flatMap((text) => searchTermsFor(text, true));
}

/** Records each source field that one value of a Secret was computed from. */
function scanLineage({ origin }: Resource, path: Path, secretValue: SecretValue, scan: SecretScan): void {
  // For each depth: whether the field at that depth is a credential whose expression only copies one other
  // field.
  const passesCredential: boolean[] = [];
  walkLineage(origin, path, (step) => {
    if (!step.trace || isIdentity(step)) return false;
    const chartKey = chartKeyOf(step);
    if (chartKey !== undefined && secretValue.text) {
      scan.sources.push({ key: chartKey, isCredential: true });
      scan.terms.push(...hashTermsFor(secretValue.text));
    }
    const text = textOf(step.written);
    const hasCredentialName = namesOf(step).some(isCredentialName);
    const isCredential =
      hasCredentialName || (passesCredential[step.depth - 1] ?? isCredentialName(secretValue.key));

    const [onlyRead, ...otherReads] = step.trace.reads ?? [];
    passesCredential[step.depth] =
      isCredential && otherReads.length === 0 && isOnlyPath(onlyRead?.label ?? "", text ?? "");

    const givesNothingAway =
      typeof step.written === "boolean" || (step.trace.type === "expression" && isPureExpression(text ?? ""));
    if (text !== undefined && !givesNothingAway) scanSource(step, text, secretValue, isCredential, scan);
    return true;
  });
}

/**
 * Records one field of a Secret's lineage as secret, unless it is an ordinary setting such as a host or a
 * port.
 */
function scanSource(
  step: LineageStep,
  text: string,
  secretValue: SecretValue,
  isNamedCredential: boolean,
  scan: SecretScan,
): void {
  const isWhole = text === secretValue.text;
  const isCredential =
    isNamedCredential ||
    (isWhole && isCredentialName(secretValue.key)) ||
    credentialsIn(secretValue.text ?? "").includes(text);

  const type = step.trace?.type;
  const isWrittenInSecret = step.depth === 0 && type !== "value";
  const isSetting =
    namesOf(step).every(isHarmlessName) &&
    credentialsIn(text).length === 0 &&
    (!isWhole || isHarmlessName(secretValue.key));
  if (isSetting && !isCredential && !isWrittenInSecret) return;

  scan.sources.push({ key: sourceKeyOf(step) as string, isCredential });
  const isValue = (type === "literal" || type === "value") && flagOf(step) === undefined;
  if (type === "expression") scan.terms.push(...literalTerms(text));
  else if (isValue && !isWrittenInSecret) scan.terms.push(...searchTermsFor(text, isCredential));
}

/**
 * Whether the step reads an object's name or namespace. Those are shown wherever the object is, so they stay
 * public even if a Secret is built from them.
 */
export function isIdentity({ read }: LineageStep): boolean {
  if (!read) return false;
  return /(?:^|\.)metadata\.(?:name|namespace)$/.test(read.label);
}
