import { editThrough, readThrough } from "../../services/compiler/fields/lenses/chain.ts";
import { parsePointer } from "../../services/compiler/fields/pointer.ts";
import { preapply } from "../support/cli.ts";
import { type Files, readFiles, temporaryFolder } from "../support/files.ts";

/** Runs a command in a new folder, and gives the folder's files afterwards. */
export async function runIn(files: Files, args: string[], stdin = "") {
  const cwd = temporaryFolder(files);
  return { ...(await preapply(args, { cwd, stdin })), files: readFiles(cwd), cwd };
}

/** The lenses of a pointer that starts in a text. One that starts with a slash implies `~(yaml)`. */
function lensesOf(pointer: string) {
  return parsePointer(`/text/${pointer.startsWith("/") ? "~(yaml)" : ""}${pointer}`).lenses;
}

export function read(text: string, pointer: string) {
  return readThrough(text, lensesOf(pointer));
}

export function write(text: string, pointer: string, value: string) {
  return writeAll(text, { [pointer]: value });
}

export function writeAll(text: string, values: Record<string, string>) {
  const edits = Object.entries(values).map(([field, value]) => ({ field, lenses: lensesOf(field), value }));
  return editThrough(text, edits);
}

/** A ConfigMap with these fields. `data` is the YAML below its `data:` key. */
export function configMap(fields: Record<string, string>, data: string, name = "settings") {
  const annotations = Object.entries(fields).map(
    ([field, pointer]) => `    field.knot8.io/${field}: ${pointer}\n`,
  );
  const body = data.replace(/^(?=.)/gm, "  ");
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  annotations:\n${annotations.join("")}data:\n${body}\n`;
}
