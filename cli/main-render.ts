import { addRenderCommands } from "./commands/render/command.ts";
import { start } from "./start.ts";

// `render` and `check` run on every commit, so they have a smaller bundle of their own.
start([addRenderCommands]);
