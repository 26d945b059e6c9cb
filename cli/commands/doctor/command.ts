import { type Command, Option } from "commander";
import { examples } from "../../help.ts";
import type { Terminal } from "../../terminal.ts";
import { ROLES } from "../service/command.ts";

export function addDoctorCommand(program: Command, terminal: Terminal): void {
  program
    .command("doctor")
    .description("check the service's settings and access, or without settings, this project and its tools")
    .option("--config <file>", "the service's settings, as for `serve`")
    .addOption(new Option("--role <role>", "check only what this part needs").choices(ROLES).default("all"))
    .addHelpText("after", examples("doctor", "doctor --config service.yaml"))
    .action(async (options) => {
      const { runDoctor } = await import("./doctor.ts");
      await runDoctor(options, terminal);
    });
}
