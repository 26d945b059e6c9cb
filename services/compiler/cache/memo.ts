import { concatMap, groupBy } from "../../base/index.ts";

/** The first argument decides how long a result is kept, so it must be an object or a list of objects. */
type Arguments = [subject: object, ...rest: unknown[]];

interface Entry {
  readonly args: Arguments;
  readonly result: unknown;
}

interface OfApp {
  readonly app: string;
}

/**
 * Remembers the results of pure functions. The function and its arguments are the whole key, so there is
 * no list of dependencies to keep up to date: what the function needs, it has to be passed. Pass a function
 * that is declared at the top of its module. A closure is a new function each time, and is never reused.
 *
 * Arguments are compared by identity, and lists item by item, so none of them may change afterwards. A
 * result is stored under its first argument, or the first item if that is a list. It is dropped with that
 * object, or replaced when the other arguments differ. So a memo holds at most one result for each function
 * and live object, and needs no limit of its own.
 *
 * A result keeps all its arguments alive. So two functions must not be stored under each other's arguments, or
 * each version of one can keep the one before it, without end.
 */
export class Memo {
  readonly #tables = new WeakMap<object, WeakMap<object, Entry>>();
  /** By their first item. */
  readonly #runs = new WeakMap<OfApp, readonly OfApp[]>();

  call<Args extends Arguments, Result>(compute: (...args: Args) => Result, ...args: Args): Result {
    const [subject] = args;
    const owner: object | undefined = Array.isArray(subject) ? subject[0] : subject;
    if (!owner) return compute(...args);

    const table = this.#tableOf(compute);
    const entry = table.get(owner);
    if (entry && isSameKey(entry.args, args)) return entry.result as Result;
    const result = compute(...args);
    table.set(owner, { args, result });
    return result;
  }

  /**
   * Cuts a list wherever the app changes. A run that has been seen before is given as the same array.
   *
   * A large environment's objects are scattered over the heap, and just reading a field of each takes a millisecond.
   * A warm render has dozens of such passes. So a known run is recognised by the identity of its items, which does not
   * read them, and whatever is computed from it can then be remembered for the whole run.
   */
  runsOfApp<Item extends OfApp>(items: readonly Item[]): (readonly Item[])[] {
    const runs: (readonly Item[])[] = [];
    for (let start = 0; start < items.length; ) {
      const first = items[start] as Item;
      let run = this.#runs.get(first) as readonly Item[] | undefined;
      if (!run || !isRunAt(run, items, start)) {
        run = runAt(items, start);
        this.#runs.set(first, run);
      }
      runs.push(run);
      start += run.length;
    }
    return runs;
  }

  /** As `groupBy` with each item's app, at the cost of `runsOfApp`. */
  groupByApp<Item extends OfApp>(items: readonly Item[]): Map<string, readonly Item[]> {
    const groups = new Map<string, readonly Item[]>();
    for (const [app, runs] of groupBy(this.runsOfApp(items), (run) => (run[0] as Item).app))
      groups.set(app, runs.length === 1 ? runs[0] : runs.flat());
    return groups;
  }

  /** As `items.filter(test)`, but a known run is not tested again. `test` must be such a function as `call` takes. */
  filter<Item extends OfApp>(items: readonly Item[], test: (item: Item) => boolean): Item[] {
    const table = this.#tableOf(test);
    return concatMap(this.runsOfApp(items), (run) => {
      const entry = table.get(run) ?? { args: [run], result: run.filter(test) };
      table.set(run, entry);
      return entry.result as Item[];
    });
  }

  #tableOf(compute: object): WeakMap<object, Entry> {
    let table = this.#tables.get(compute);
    if (!table) {
      table = new WeakMap();
      this.#tables.set(compute, table);
    }
    return table;
  }
}

function runAt<Item extends OfApp>(items: readonly Item[], start: number): Item[] {
  const { app } = items[start] as Item;
  let end = start + 1;
  while (items[end]?.app === app) end++;
  return items.slice(start, end);
}

function isRunAt(run: readonly OfApp[], items: readonly OfApp[], start: number): boolean {
  for (let index = 0; index < run.length; index++) {
    if (run[index] !== items[start + index]) return false;
  }
  return items[start + run.length]?.app !== run[0]?.app;
}

/** Whether the two are the very same, or are lists whose items are. */
export function isSameKey(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (!Array.isArray(left) || !Array.isArray(right) || left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) {
    if (left[index] !== right[index] && !isSameKey(left[index], right[index])) return false;
  }
  return true;
}
