import { addApproveCommand } from "./commands/approve/command.ts";
import { addBootstrapCommand } from "./commands/bootstrap/command.ts";
import { addDoctorCommand } from "./commands/doctor/command.ts";
import { addFieldsCommands } from "./commands/fields/command.ts";
import { addInitCommand } from "./commands/init/command.ts";
import { addObserveCommand } from "./commands/observe/command.ts";
import { addRenderCommands } from "./commands/render/command.ts";
import { addReviewCommands } from "./commands/review/command.ts";
import { addServiceCommands } from "./commands/service/command.ts";
import { addTestCommand } from "./commands/test/command.ts";
import { type AddCommands, runWith } from "./program.ts";
import type { Terminal } from "./terminal.ts";

/** Each declares its flags here and imports its work only when it runs, which keeps start-up short. */
export const COMMANDS: readonly AddCommands[] = [
  addInitCommand,
  addRenderCommands,
  addReviewCommands,
  addFieldsCommands,
  addTestCommand,
  addObserveCommand,
  addBootstrapCommand,
  addApproveCommand,
  addServiceCommands,
  addDoctorCommand,
];

/** Runs one command line and gives its exit status. */
export function run(args: readonly string[], terminal: Terminal): Promise<number> {
  return runWith(COMMANDS, args, terminal);
}
