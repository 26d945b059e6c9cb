import { copyMap, isList, isMap, type Path, type Value, type ValueList, type ValueMap } from "./value.ts";

export function getIn(root: Value | undefined, path: Path): Value | undefined {
  let value = root;
  for (let depth = 0; depth < path.length && value !== undefined; depth++) {
    const step = path[depth] as string | number;
    if (typeof step === "number") value = isList(value) ? value[step] : undefined;
    else value = isMap(value) ? value.get(step) : undefined;
  }
  return value;
}

export function stringAt(root: Value | undefined, ...path: Path): string | undefined {
  const value = getIn(root, path);
  return typeof value === "string" ? value : undefined;
}

export function mapAt(root: Value | undefined, ...path: Path): ValueMap | undefined {
  const value = getIn(root, path);
  return isMap(value) ? value : undefined;
}

/** The list at a path, or no items if there is none. */
export function itemsAt(root: Value | undefined, ...path: Path): ValueList {
  const value = getIn(root, path);
  return isList(value) ? value : [];
}

/** A copy with one field set. Maps that are missing on the way are created. */
export function setIn(root: ValueMap, path: Path, value: Value): ValueMap {
  return replaceAt(root, path, 0, value) as ValueMap;
}

function replaceAt(parent: Value | undefined, path: Path, depth: number, value: Value): Value {
  const step = path[depth];
  if (step === undefined) return value;
  if (typeof step === "number") {
    const items = isList(parent) ? [...parent] : [];
    items[step] = replaceAt(items[step], path, depth + 1, value);
    return items;
  }
  const entries = copyMap(isMap(parent) ? parent : undefined);
  return entries.set(step, replaceAt(entries.get(step), path, depth + 1, value));
}

/** A copy without one field or list item, or `root` itself if there is none. */
export function deleteIn(root: ValueMap, path: Path): ValueMap {
  const last = path.at(-1);
  if (last === undefined || getIn(root, path) === undefined) return root;
  const parentPath = path.slice(0, -1);
  const parent = getIn(root, parentPath);
  if (typeof last === "number") return setIn(root, parentPath, (parent as ValueList).toSpliced(last, 1));
  const entries = copyMap(parent as ValueMap);
  entries.delete(last);
  return setIn(root, parentPath, entries);
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.length <= path.length && prefix.every((step, index) => step === path[index]);
}

const BARE_KEY = /^[A-Za-z_][\w-]*$/;

/** Spells a path as people write it: `spec.ports[0].name`, `metadata.labels["app.kubernetes.io/name"]`. */
export function formatPath(path: Path): string {
  const steps = path.map((step, index) => {
    if (typeof step === "number" || !BARE_KEY.test(step)) return `[${JSON.stringify(step)}]`;
    return index === 0 ? step : `.${step}`;
  });
  return steps.join("");
}

const KEY_STEP = /(?:^|\.)([^.[\]"]+)/u;
const INDEX_STEP = /\[(\d+)\]/u;
/** Only a valid JSON string matches, so parsing it cannot throw. */
const QUOTED_STEP = /\[("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")\]/u;

/** The reverse of `formatPath`. Gives undefined for text that is no path. */
export function parsePath(text: string): Path | undefined {
  const step = new RegExp(`${KEY_STEP.source}|${INDEX_STEP.source}|${QUOTED_STEP.source}`, "uy");
  const path: (string | number)[] = [];
  while (step.lastIndex < text.length) {
    const match = step.exec(text);
    if (!match) return undefined;
    const [, key, index, quoted] = match;
    if (quoted !== undefined) path.push(JSON.parse(quoted));
    else path.push(key ?? Number(index));
  }
  return path;
}
