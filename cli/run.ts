import { Command, CommanderError } from "commander";
import { GitError, Refusal } from "../services/git/errors.ts";
import { VERSION } from "../services/version.ts";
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
import { Exit } from "./exit.ts";
import { DiagnosticsFailure, printable, printDiagnostics } from "./print-diagnostics.ts";
import type { Terminal } from "./terminal.ts";

/** Each declares its flags here and imports its work only when it runs, which keeps start-up short. */
const COMMANDS: readonly ((program: Command, terminal: Terminal) => void)[] = [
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
export async function run(args: readonly string[], terminal: Terminal): Promise<number> {
  const program = new Command("preapply")
    .description(
      "Compile a repository of Kubernetes sources into flat manifests, before anything is applied.",
    )
    .version(VERSION)
    .enablePositionalOptions()
    .configureOutput({ writeOut: terminal.out, writeErr: terminal.err })
    .showHelpAfterError("Add --help to see the usage.")
    .exitOverride();
  for (const addCommands of COMMANDS) addCommands(program, terminal);

  try {
    await program.parseAsync(args, { from: "user" });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (error instanceof DiagnosticsFailure) printDiagnostics(error.diagnostics, terminal);
    if (error instanceof Refusal) {
      printDiagnostics([error.diagnostic], terminal);
      return 1;
    }
    if (!(error instanceof Exit) && !isOutsideFault(error)) throw error;
    if (error.message) terminal.err(`error: ${error.message.split("\n").map(printable).join("\n  ")}\n`);
    return error instanceof Exit ? error.status : 1;
  }
}

/** A file that cannot be read or a git command that fails is no bug of ours, and needs no stack trace. */
function isOutsideFault(error: unknown): error is Error {
  return error instanceof GitError || (error instanceof Error && "syscall" in error);
}
