#!/usr/bin/env node
import { bundleFor, runBundle } from "./bundle.ts";
import { tuneForShortRun } from "./tune-v8.ts";

const command = process.argv[2];
runBundle(bundleFor(command));
if (command !== "serve") tuneForShortRun();
