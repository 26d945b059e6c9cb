import type { CompileInput } from "./input.ts";

/** Each parse of a file gives its documents new ones, but they only look into the text, which is compared. */
const DOCUMENT_METHODS = ["syntax", "kindOffset"];

/**
 * Whether two inputs surely give the same render, unless that asks for the time or checks a signature. It walks
 * whatever they hold, so that a new field cannot be forgotten. Any other function, any instance of a class and any
 * bytes count as the same only if they are the very same.
 */
export function isSameInput(left: CompileInput, right: CompileInput): boolean {
  const outside = { now: undefined, isSigned: undefined };
  return isSameData({ ...left, ...outside }, { ...right, ...outside });
}

function isSameData(left: unknown, right: unknown): boolean {
  if (Object.is(left, right)) return true;
  if (Array.isArray(left) && Array.isArray(right))
    return left.length === right.length && left.every((item, index) => isSameData(item, right[index]));
  if (isCollection(left) && isCollection(right))
    return left.size === right.size && isSameData([...left.entries()], [...right.entries()]);
  if (!isPlainObject(left) || !isPlainObject(right)) return false;
  const keys = Object.keys(left);
  const isSameField = (key: string): boolean =>
    (DOCUMENT_METHODS.includes(key) && typeof left[key] === "function") || isSameData(left[key], right[key]);
  return isSameData(keys, Object.keys(right)) && keys.every(isSameField);
}

function isCollection(value: unknown): value is ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> {
  return value instanceof Map || value instanceof Set;
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
