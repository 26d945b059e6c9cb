import { getIn } from "../model/path.ts";
import type { Render } from "../model/render.ts";
import type { Resource } from "../model/resource.ts";
import type { Place } from "../model/source.ts";
import { isScalar, type Path, type Value, type ValueMap } from "../model/value.ts";
import { isPureExpression, looksLikeExpression } from "./expression-text.ts";
import { nameOf, type Step, walkLineage } from "./lineage.ts";
import { isCredentialName, isHarmlessName } from "./names.ts";
import { credentialsIn, decodeBase64, type Needle, needle, needlesFor } from "./needles.ts";
import { leafPaths, mayHoldSecrets, secretParts } from "./secret-fields.ts";

/** Something in the sources whose text goes into a Secret. */
export interface Feed {
  /** From `feedKey`. */
  readonly key: string;
  /** True if a name on the way says so. Then it is secret even if it looks harmless. */
  readonly isCredential: boolean;
}

/** What one document's Secret data makes secret. */
export interface Findings {
  readonly feeds: Feed[];
  readonly needles: Needle[];
}

const cache = new WeakMap<ValueMap, Findings>();
const renderCache = new WeakMap<Render, readonly Findings[]>();

/** Undefined for a document with no Secret data. */
export function findingsOf(resource: Resource): Findings | undefined {
  const { value } = resource;
  const parts = secretParts(value);
  if (parts.length === 0) return undefined;
  const cached = cache.get(value);
  if (cached) return cached;

  const findings: Findings = { feeds: [], needles: [] };
  const isTemplate = value.get("kind") !== "Secret";
  for (const path of parts.flatMap((part) => leafPaths(value, part))) {
    examine(resource, path, isTemplate, findings);
  }
  cache.set(value, findings);
  return findings;
}

export function findingsOfRender(render: Render): readonly Findings[] {
  const found = renderCache.get(render) ?? searchRender(render);
  renderCache.set(render, found);
  return found;
}

function searchRender({ objects, components, withheld }: Render): Findings[] {
  const found = withheld.flatMap(({ draft }) => findingsOf(draft) ?? []);
  for (const documents of [objects, components]) {
    for (const document of documents) {
      if (!mayHoldSecrets(document.address)) continue;
      const findings = findingsOf({ value: document.manifest, origin: document.origin });
      if (findings) found.push(findings);
    }
  }
  return found;
}

/** The same for the same text at the same place, in any revision and however often the file is parsed. */
export function feedKey({ document, path }: Place, written: Value | undefined): string {
  return [document.file.path, ...path, textOf(written)].join("\0");
}

/** A flag's place is only one of its field's declarations, so it goes by the field's name. */
export function feedKeyOf(step: Step): string | undefined {
  return flagOf(step) ?? (step.trace && feedKey(step.trace.place, step.written));
}

/** The name of the field, if this step is a value that a flag gave. */
export function flagOf({ trace }: Step): string | undefined {
  const isDeclaration = String(trace?.place.path.at(-1)).startsWith("field.knot8.io/");
  return trace?.type === "value" && isDeclaration ? trace.detail : undefined;
}

export function textOf(value: Value | undefined): string | undefined {
  return isScalar(value) && value !== null ? String(value) : undefined;
}

function examine(resource: Resource, path: Path, isTemplate: boolean, findings: Findings): void {
  const key = String(path.at(-1));
  const stored = textOf(getIn(resource.value, path));
  if (isTemplate && stored && looksLikeExpression(stored)) {
    if (isPureExpression(stored)) return;
    findings.needles.push(...literalNeedles(stored));
  } else if (stored && !isHarmlessName(key)) {
    const decoded = path.includes("data") ? decodeBase64(stored) : undefined;
    findings.needles.push(...needlesFor(decoded ?? stored, isCredentialName(key)));
    // Data that was meant to be base64 and is not may still decode, to something else.
    if (decoded !== undefined) findings.needles.push(...storedNeedles(stored, decoded, key));
  }
  walkLineage(resource.origin, path, (step) => examineStep(step, key, findings));
}

function storedNeedles(stored: string, decoded: string, key: string): Needle[] {
  if (decoded.length < 6 && !isCredentialName(key)) return [];
  return stored.length >= 8 ? [needle(stored, decoded.trim(), "anywhere")] : [];
}

/** For the credentials that an expression spells out, such as the password in a URL. */
function literalNeedles(expression: string): Needle[] {
  const literals = credentialsIn(expression).filter((text) => !/[${}]/.test(text));
  return literals.flatMap((text) => needlesFor(text, true));
}

/** Records a step that feeds the Secret's `key`. Gives false where nothing behind the step is secret either. */
function examineStep(step: Step, key: string, findings: Findings): boolean {
  const { trace, written, depth } = step;
  if (!trace || isIdentity(step)) return false;
  const name = nameOf(step);
  const text = textOf(written);
  const isExpression = trace.type === "expression";
  if (text === undefined || typeof written === "boolean" || (isExpression && isPureExpression(text)))
    return true;

  const isWholeCredential = isCredentialName(key) && step.isVerbatim && !isHarmlessName(name);
  const isCredential = isCredentialName(name) || isWholeCredential;
  const isWrittenInSecret = depth === 0 && trace.type !== "value";
  if (!isCredential && !isWrittenInSecret && isHarmlessName(name)) return true;

  const flag = flagOf(step);
  findings.feeds.push({ key: flag ?? feedKey(trace.place, written), isCredential });
  if (isExpression) findings.needles.push(...literalNeedles(text));
  else if (!isWrittenInSecret && !flag && trace.type !== "default" && trace.type !== "generated") {
    findings.needles.push(...needlesFor(text, isCredential));
  }
  return true;
}

/** An object's name is shown wherever the object is, so building a Secret from it hides nothing. */
export function isIdentity({ read }: Step): boolean {
  if (!read) return false;
  return /(?:^|\.)metadata\.(?:name|namespace)$/.test(read.label);
}
