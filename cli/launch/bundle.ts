import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

/** The build makes this folder's files CommonJS, and puts them beside the bundles. */
export function bundleFor(command: string | undefined): string {
  return `${__dirname}/${command === "render" || command === "check" ? "main-render" : "main"}.js`;
}

/** With V8's code cache a bundle need not be parsed, which halves a start. */
export function runBundle(bundle: string): Script {
  const cachedData = existsSync(codeCacheOf(bundle)) ? readFileSync(codeCacheOf(bundle)) : undefined;
  const script = new Script(readFileSync(bundle, "latin1"), { filename: bundle, cachedData });
  script.runInThisContext()(require, bundle);
  return script;
}

/** The cache holds the functions that have run so far. */
export function writeCodeCache(bundle: string, script: Script): void {
  writeFileSync(codeCacheOf(bundle), script.createCachedData());
}

/** It is as trusted as the bundle, because only the build writes it. Another Node just does without. */
function codeCacheOf(bundle: string): string {
  return `${bundle}.${process.version}-${process.platform}-${process.arch}.cache`;
}
