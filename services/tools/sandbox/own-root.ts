import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { ToolLimits } from "../invocation.ts";
import type { Program } from "../program.ts";
import { type Exit, onFreeCore, withoutWorkFolder } from "./execute.ts";
import { limitCommands, type Sandbox, SHELL, type ToolRun, variablesOf } from "./sandbox.ts";
import { quoteForShell, Shell } from "./shell.ts";
import { TemporaryFolder, withWorkFolder } from "./work-folder.ts";

const LIBRARIES = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/nix/store"];
const TIME_ZONES = ["/usr/share/zoneinfo", "/etc/zoneinfo"];
const DEVICES = ["/dev/null", "/dev/urandom"];

/** The shell is the first process of its namespace, so ending it ends all that a tool has started. */
const NAMESPACES = ["--map-root-user", "--net", "--mount", "--pid", "--kill-child"];

export type WholeSandbox = Sandbox & Required<Pick<Sandbox, "unshare" | "mount">>;

/**
 * A sandbox with a root of its own, in which one program runs for one build after another. Making the namespaces
 * and the mounts, and starting a process from Node, would add a third to the cost of each small build. So a shell
 * waits inside, and starts the program.
 *
 * Builds still cannot see each other. Each has a work folder and processes that are gone before the next starts, and
 * the root is used again only if the last run succeeded and left nothing else there.
 */
export class OwnRoot {
  readonly #sandbox: WholeSandbox;
  readonly #program: Program;
  readonly #folder = new TemporaryFolder();
  #shell: Shell | undefined;
  #hasSucceeded = false;

  constructor(sandbox: WholeSandbox, program: Program) {
    this.#sandbox = sandbox;
    this.#program = program;
  }

  get isReusable(): boolean {
    return this.#hasSucceeded && this.#folder.isAsNoted();
  }

  /** The first run's limit on memory holds for all. */
  async run(run: ToolRun): Promise<Exit> {
    this.#hasSucceeded = false;
    const { unshare } = this.#sandbox;
    const { name, helper, searchPath } = this.#program;
    const exit = await withWorkFolder(run.files, this.#folder.root, async (folder) => {
      const inside = join("/", basename(folder.root));
      const [cwd, home] = [join(inside, folder.cwd), join(inside, folder.home)];
      const variables = Object.entries(variablesOf(run, home, helper ? "/bin" : searchPath));
      const assignments = variables.map(([variable, value]) => `${variable}=${quoteForShell(value)}`);
      // A second user namespace takes away the tool's right to undo the mounts.
      const enter = [unshare, "--user", `--root=${this.#folder.root}`, `--wd=${cwd}`, "--"];
      const words = [...enter, `/bin/${name}`, ...run.args].map(quoteForShell);
      const command = [...assignments, ...words].join(" ");
      return withoutWorkFolder(await onFreeCore(() => this.#runInShell(command, run.limits)), inside, cwd);
    });
    this.#hasSucceeded = exit.status === 0;
    return exit;
  }

  async close(): Promise<void> {
    await this.#shell?.close();
    await this.#folder.remove();
  }

  #runInShell(command: string, { memoryBytes, timeMs }: ToolLimits): Promise<Exit> {
    if (this.#shell) return this.#shell.run(command, timeMs);
    const setUp = `${limitCommands(this.#program, memoryBytes)} ${this.#prepareMounts()}`;
    this.#shell = new Shell([this.#sandbox.unshare, ...NAMESPACES, "--", SHELL]);
    return this.#shell.run(`${setUp} && ${command}`, timeMs);
  }

  /** Makes a place for all that is mounted, and gives the command that mounts it. The mounts exist only for the shell. */
  #prepareMounts(): string {
    const folder = this.#folder;
    const { mount, needsLibraries } = this.#sandbox;
    const { helper } = this.#program;
    const systemFolders = [...(needsLibraries ? LIBRARIES : []), ...TIME_ZONES].filter(existsSync);
    const programs = helper ? [this.#program, helper] : [this.#program];
    const mounts = [
      ...systemFolders.map((path) => [path, folder.addFolder(`.${path}`)]),
      ...DEVICES.map((path) => [path, folder.addFile(`.${path}`, "")]),
      ...programs.map(({ name, path }) => [path, folder.addFile(join("bin", name), "")]),
    ];
    const rows = mounts.map((row) => `${row.map(tableField).join(" ")} none rbind\n`);
    const table = folder.addFile("fstab", rows.join(""));
    return `${quoteForShell(mount)} --no-mtab --all --fstab ${quoteForShell(table)} </dev/null`;
  }
}

function tableField(path: string): string {
  return path.replace(/[ \t\n\\]/g, (blank) => `\\${blank.charCodeAt(0).toString(8).padStart(3, "0")}`);
}
