import { closestName } from "../../../../base/index.ts";
import {
  containsUnknown,
  isList,
  isMap,
  type Path,
  Unknown,
  type Value,
  type ValueList,
  type ValueMap,
} from "../../../model/index.ts";
import type { CompiledSchema } from "../compiled-schema.ts";
import { isKeyed, listItemKey } from "../list-keys.ts";
import { type Constraints, childSchema, isClosed, type Schema } from "../schema.ts";
import { boundsFault, enumFault, formatFault, patternFault } from "./bounds.ts";
import { checkRules } from "./rules.ts";
import { describeSchema, hasType, typeFault } from "./types.ts";
import { unknownField } from "./unknown-field.ts";
import { type Fault, nameField, type Violation, violationAt } from "./violation.ts";

/**
 * - `whole`: everything.
 * - `partial`: for a patch, so nothing that more fields could put right.
 * - `shape`: only field names and types.
 * - `alternative`: for a branch of `anyOf` and its kin, which names only the fields that it constrains.
 */
export type ValidationMode = "whole" | "partial" | "shape" | "alternative";

/**
 * The last map or list that each schema took whole. The objects of one template share their constant parts, so
 * with this those are checked once for them all.
 */
export type SoundValues = Map<CompiledSchema, Value>;

/** What a schema refuses in a value. Unknowns pass. Messages and paths start with `path`. */
export function findViolations(
  value: Value,
  schema: CompiledSchema,
  mode: ValidationMode = "whole",
  path: Path = [],
  sound?: SoundValues,
): Violation[] {
  const validator = new Validator(mode, path, sound);
  validator.check(value, schema);
  return validator.violations;
}

/**
 * The validator visits every emitted object, so it keeps one mutable path and copies it only for a violation.
 */
class Validator {
  readonly violations: Violation[] = [];
  readonly #path: (string | number)[];
  readonly #mode: ValidationMode;
  readonly #sound: SoundValues | undefined;

  constructor(mode: ValidationMode, path: Path, sound: SoundValues | undefined) {
    this.#sound = mode === "whole" ? sound : undefined;
    this.#mode = mode;
    this.#path = [...path];
  }

  check(value: Value, compiled: CompiledSchema): void {
    if (value instanceof Unknown) return;
    const { schema } = compiled;
    if (!hasType(value, schema)) {
      this.#report(typeFault(value, schema));
      return;
    }
    if (value === null) return;

    const before = this.violations.length;
    if (isMap(value)) this.#checkFields(value, compiled);
    else if (isList(value)) this.#checkItems(value, compiled);
    if (compiled.hasValueChecks && this.#mode !== "shape") this.#checkValue(value, compiled, before);
  }

  #checkChild(step: string | number, value: Value, compiled: CompiledSchema): void {
    if (compiled.takesAnyString && typeof value === "string") return;
    const sound = typeof value === "object" ? this.#sound : undefined;
    if (sound?.get(compiled) === value) return;
    const before = this.violations.length;
    this.#path.push(step);
    this.check(value, compiled);
    this.#path.pop();
    if (this.violations.length === before) sound?.set(compiled, value);
  }

  #checkFields(fields: ValueMap, compiled: CompiledSchema): void {
    const { schema, required } = compiled;
    fields.forEach((value, key) => {
      const field = compiled.field(key);
      if (field) {
        if (!isUnset(value, key, schema)) this.#checkChild(key, value, field);
      } else if (isClosed(schema) && this.#mode !== "alternative") {
        this.violations.push(unknownField(this.#path, key, fields, schema));
      }
    });
    if (!this.#wantsWhole) return;
    for (const key of required) {
      const value = fields.get(key);
      if (value === undefined || isUnset(value, key, schema)) this.#reportMissing(key, fields, schema);
    }
  }

  #reportMissing(key: string, fields: ValueMap, schema: Schema): void {
    if (this.#mode === "whole" && isMisspelt(key, fields, schema)) return;
    const field = childSchema(schema, key);
    const hint = field ? `Set it to ${describeSchema(field)}.` : "Set it.";
    const complaint = fields.has(key) ? "is required, but it is empty" : "is required";
    this.violations.push(violationAt([...this.#path, key], { code: "missing-field", complaint, hint }));
  }

  #checkItems(items: ValueList, { schema, element }: CompiledSchema): void {
    for (let index = 0; element && index < items.length; index++) {
      this.#checkChild(index, items[index] as Value, element);
    }
    if (items.length > 1 && isKeyed(schema) && this.#mode !== "shape") {
      this.#checkRepeats(items, schema);
    }
  }

  #checkRepeats(items: ValueList, schema: Schema): void {
    const firstIndexes = new Map<string, number>();
    items.forEach((item, index) => {
      const key = listItemKey(item, schema);
      if (key === undefined) return;
      const first = firstIndexes.get(key);
      if (first === undefined) firstIndexes.set(key, index);
      else this.violations.push(repeatedItem(this.#path, index, first, schema));
    });
  }

  #checkValue(value: Value, compiled: CompiledSchema, violationsBefore: number): void {
    const { enum: choices, format, constraints } = compiled.schema;
    if (choices) this.#report(enumFault(value, choices));
    if (format) this.#report(formatFault(value, format));
    if (!constraints) return;
    this.#report(boundsFault(value, constraints, !this.#wantsWhole) ?? patternFault(value, compiled));
    // Alternatives and rules assume an otherwise valid value, and would only repeat its mistakes.
    if (!this.#wantsWhole || this.violations.length > violationsBefore) return;
    const { allOf, anyOf, oneOf, not } = constraints;
    if ((allOf || anyOf || oneOf || not) && !containsUnknown(value)) {
      this.#checkAlternatives(value, constraints, compiled);
    }
    if (constraints.rules) checkRules(value, compiled, this.#path, this.violations);
  }

  #checkAlternatives(
    value: Value,
    { allOf = [], anyOf, oneOf, not }: Constraints,
    compiled: CompiledSchema,
  ): void {
    const violationsOf = (branch: Schema): Violation[] =>
      findViolations(value, compiled.branch(branch), "alternative", this.#path);
    this.violations.push(...allOf.flatMap(violationsOf));
    if (anyOf) this.#report(alternativesFault(anyOf.map(violationsOf), anyOf.length));
    if (oneOf) this.#report(alternativesFault(oneOf.map(violationsOf), 1));
    if (not && violationsOf(not).length === 0) {
      const hint = 'Look at "not" in the CRD for what is ruled out.';
      this.#report({ code: "no-matching-form", complaint: "has a form that its schema rules out", hint });
    }
  }

  get #wantsWhole(): boolean {
    return this.#mode === "whole" || this.#mode === "alternative";
  }

  #report(fault: Fault | undefined): void {
    if (fault) this.violations.push(violationAt(this.#path, fault));
  }
}

/** The server drops a null, and in its own structs cannot tell an empty string from none. */
function isUnset(value: Value, key: string, parent: Schema): boolean {
  if (value === null) return !childSchema(parent, key)?.nullable;
  return value === "" && parent.name !== undefined && childSchema(parent, key)?.type === "string";
}

/** Whether an unknown field is reported already as a misspelling of `key`. */
function isMisspelt(key: string, fields: ValueMap, schema: Schema): boolean {
  const strays = isClosed(schema) ? [...fields.keys()].filter((name) => !schema.properties?.has(name)) : [];
  return strays.some((name) => closestName(name, schema.properties?.keys() ?? []) === key);
}

function repeatedItem(list: Path, index: number, first: number, { listMapKeys }: Schema): Violation {
  const likeness = listMapKeys ? `has the same ${listMapKeys.join(" and ")} as` : "repeats";
  return violationAt([...list, index], {
    code: "duplicate-item",
    complaint: `${likeness} ${nameField([...list.slice(-1), first])}`,
    hint: "Remove one of the two. Server-side apply refuses the repeat.",
  });
}

function alternativesFault(results: readonly Violation[][], mostMatches: number): Fault | undefined {
  const matches = results.filter((violations) => violations.length === 0).length;
  if (matches >= 1 && matches <= mostMatches) return undefined;
  if (matches > 0) {
    const complaint = `fits ${matches} of the forms that its schema allows, but must fit just one`;
    return { code: "no-matching-form", complaint, hint: "Remove the fields of all but one form." };
  }
  const reasons = new Set(results.map((violations) => violations[0]?.message));
  const hint = `Put one of these right: ${[...reasons].join(" ")}`;
  return { code: "no-matching-form", complaint: "fits none of the forms that its schema allows", hint };
}
