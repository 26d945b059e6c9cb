import { COMMANDS } from "./run.ts";
import { start } from "./start.ts";

start(COMMANDS);
