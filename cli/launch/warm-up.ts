import { setFlagsFromString } from "node:v8";
import { runBundle, writeCodeCache } from "./bundle.ts";

// The build runs a typical command through this, in place of the executable.
const bundle = `${__dirname}/${process.env.BUNDLE}.js`;
// A function that reached the baseline compiler here would be compiled by it at its first call in every run.
setFlagsFromString("--no-sparkplug");
const script = runBundle(bundle);
process.on("exit", () => {
  setFlagsFromString("--sparkplug");
  writeCodeCache(bundle, script);
});
