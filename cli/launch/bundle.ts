import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

// The build makes this folder's files CommonJS, and puts them beside the bundle.
const BUNDLE = join(__dirname, "main.js");

/** It is as trusted as the bundle, because only the build writes it. Another Node just does without. */
const CODE_CACHE = join(__dirname, `main.${process.version}-${process.platform}-${process.arch}.cache`);

/** Runs the bundle of `cli/main.ts`. With V8's code cache it need not be parsed, which halves a start. */
export function runBundle(): Script {
  const cachedData = existsSync(CODE_CACHE) ? readFileSync(CODE_CACHE) : undefined;
  const script = new Script(readFileSync(BUNDLE, "latin1"), { filename: BUNDLE, cachedData });
  script.runInThisContext()(require, BUNDLE);
  return script;
}

/** The cache holds the functions that have run so far. */
export function writeCodeCache(script: Script): void {
  writeFileSync(CODE_CACHE, script.createCachedData());
}
