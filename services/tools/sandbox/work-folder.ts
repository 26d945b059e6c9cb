import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { rm, rmdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { MachineFault } from "../../base/index.ts";

/**
 * A temporary folder that notes what is put there, because a search for what to remove would add a twentieth to
 * the cost of a small build.
 */
export class TemporaryFolder {
  readonly root: string;
  /** Each after the one that holds it. */
  readonly #folders = new Set<string>();
  readonly #files: string[] = [];

  constructor(parent = tmpdir()) {
    this.root = realpathSync.native(mkdtempSync(join(parent, "preapply-build-")));
    this.#folders.add(this.root);
  }

  /** This and `addFile` take a path from `root`, and give the whole one. */
  addFolder(path: string): string {
    const folder = join(this.root, path);
    if (this.#folders.has(folder)) return folder;
    this.addFolder(dirname(path));
    // On a disk that ignores case, it may be there under another spelling.
    mkdirSync(folder, { recursive: true });
    this.#folders.add(folder);
    return folder;
  }

  addFile(path: string, content: Uint8Array | string): string {
    const file = join(this.root, path);
    this.addFolder(dirname(path));
    writeFileSync(file, content);
    this.#files.push(file);
    return file;
  }

  /** Whether it holds what was put there, and nothing else. */
  isAsNoted(): boolean {
    try {
      const found = [...this.#folders].flatMap((folder) =>
        readdirSync(folder).map((name) => join(folder, name)),
      );
      const noted = new Set([...this.#folders, ...this.#files]);
      return found.length === noted.size - 1 && found.every((path) => noted.has(path));
    } catch {
      return false;
    }
  }

  async remove(): Promise<void> {
    if (await this.#removeAsNoted().catch(() => false)) return;
    // A folder that is left behind does less harm than a lost result, or a lost reason.
    await rm(this.root, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
  }

  /** Gives false, or throws, if the tool has changed what is there. */
  async #removeAsNoted(): Promise<boolean> {
    const folders = [...this.#folders];
    // A link in a folder's place would lead to files outside.
    if (!folders.every((folder) => lstatSync(folder).isDirectory())) return false;
    for (const file of this.#files) unlinkSync(file);
    // This may wait for the disk.
    for (const folder of folders.reverse()) await rmdir(folder);
    return true;
  }
}

type Files = ReadonlyMap<string, Uint8Array>;

/** git can store a name that the disk cannot, such as a very long one. Trying again would not help. */
export class UnwritableName extends Error {
  readonly path: string;

  constructor(path: string) {
    super(`${path} cannot be the name of a file here.`);
    this.path = path;
  }
}

const NAME_ERRORS = ["ENAMETOOLONG", "EEXIST", "ENOTDIR", "EISDIR", "EILSEQ"];

/** The folder that holds all that one run of a tool is given. */
export interface WorkFolder {
  readonly root: string;
  /** The tool's working directory, and its empty home, as paths from `root`. */
  readonly cwd: string;
  readonly home: string;
}

/** Does some work in a private copy of the files, which is made in `parent`. */
export async function withWorkFolder<Result>(
  files: Files,
  parent: string,
  work: (folder: WorkFolder) => Promise<Result>,
): Promise<Result> {
  const folder = new TemporaryFolder(parent);
  try {
    const cwd = join("project", ...Array(levelsAbove(files)).fill("inner"));
    const home = "home";
    folder.addFolder(home);
    copyFiles(folder, cwd, files);
    const result = await work({ root: folder.root, cwd, home });
    // A chart that lost some of its templates meanwhile builds without complaint, and gives too few objects.
    for (const path of files.keys()) statSync(join(folder.root, cwd, path));
    return result;
  } finally {
    await folder.remove();
  }
}

/** Whatever the system refuses in a temporary folder is a fault of the machine. */
export function asMachineFault(error: unknown): unknown {
  if (!(error instanceof Error && "syscall" in error)) return error;
  const [reason] = error.message.split(",");
  return new MachineFault(`A build could not use the temporary folder (${reason}): ${tmpdir()}`, {
    cause: error,
  });
}

function copyFiles(folder: TemporaryFolder, cwd: string, files: Files): void {
  folder.addFolder(cwd);
  for (const [path, bytes] of files) {
    try {
      folder.addFile(join(cwd, path), bytes);
    } catch (error) {
      throw NAME_ERRORS.includes((error as NodeJS.ErrnoException).code ?? "")
        ? new UnwritableName(path)
        : error;
    }
  }
}

/**
 * The most `..` segments in any file's path. The tool runs that many folders deep inside the temporary
 * folder, so that no path leads out of it.
 */
function levelsAbove(files: Files): number {
  const climbs = [...files.keys()].map((path) => path.split(/[/\\]/).filter((step) => step === "..").length);
  return climbs.reduce((most, levels) => Math.max(most, levels), 0);
}
