import type { Command } from "commander";
import { examples } from "../../help.ts";
import { addRenderOptions } from "../../render-options.ts";
import type { Terminal } from "../../terminal.ts";

export function addObserveCommand(program: Command, terminal: Terminal): void {
  const observe = program
    .command("observe")
    .description("record from a cluster, read-only, just the facts that the render lacks")
    .argument("[path...]", "files or folders to render (default: the project)")
    .option("--kubeconfig <file>", "the kubeconfig (default: KUBECONFIG, then ~/.kube/config)")
    .option("--context <name>", "the kubeconfig's context (default: its current one)")
    .option("--check", "write nothing, and fail if the record is out of date")
    .addHelpText("after", examples("observe --env prod --context prod", "observe --env prod --check"));
  addRenderOptions(observe).action(async (paths, options) => {
    const { runObserve } = await import("./observe.ts");
    await runObserve(paths, options, terminal);
  });
}
