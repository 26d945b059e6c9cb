import { setFlagsFromString } from "node:v8";

/**
 * V8's defaults suit a program that runs for hours. A command is over in seconds, and without inlining the
 * optimiser gets through more of it in that time.
 */
const SHORT_RUN_FLAGS = "--no-turbo-inlining --interrupt-budget=100000 --semi-space-growth-factor=16";

/** Other versions have other compilers and flags, and keep their defaults. */
const MEASURED_V8 = "11.3.";

/** Call it once the bundle is loaded, because V8 refuses a code cache that was made under other flags. */
export function tuneForShortRun(): void {
  if (process.versions.v8.startsWith(MEASURED_V8)) setFlagsFromString(SHORT_RUN_FLAGS);
}
