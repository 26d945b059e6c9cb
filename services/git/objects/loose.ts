import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { GitError } from "../errors.ts";
import { type GitObject, objectHeader } from "./object.ts";

/** Stores a few objects in a mirror as git would, one to a file, in less time than it takes to start git. */
export function writeLooseObjects(mirror: string, objects: readonly GitObject[]): void {
  try {
    for (const object of objects) writeLooseObject(join(mirror, "objects"), object);
  } catch (error) {
    throw new GitError(`The mirror could not be written: ${(error as NodeJS.ErrnoException).code}.`, {
      cause: error,
    });
  }
}

function writeLooseObject(objectFolder: string, { id, type, content }: GitObject): void {
  // No reader sees half an object, and `git gc` removes a file of this name if a crash leaves one.
  const temporary = join(objectFolder, `tmp_obj_${randomUUID()}`);
  const stored = Buffer.concat([Buffer.from(objectHeader(type, content)), content]);
  writeFileSync(temporary, deflateSync(stored, { level: 1 }), { mode: 0o444 });

  const folder = join(objectFolder, id.slice(0, 2));
  mkdirSync(folder, { recursive: true });
  renameSync(temporary, join(folder, id.slice(2)));
}
