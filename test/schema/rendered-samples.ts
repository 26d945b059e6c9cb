import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { EXAMPLES, exampleFiles } from "../kro/corpus-examples.ts";
import { render, renderIn } from "../support/cli.ts";
import { readFiles } from "../support/files.ts";
import { corpusPath } from "../support/needs.ts";
import { resourcesOf } from "./support.ts";

const HOLD = ["--live", "hold"];

/** The objects of every environment of every project under `examples`. */
export async function renderExamples() {
  const root = fileURLToPath(new URL("../../examples", import.meta.url));
  const projects = readdirSync(root, { recursive: true }).filter((path) => path.endsWith("preapply.yaml"));
  const objects = [];
  for (const project of projects) {
    const [settings] = resourcesOf(readFileSync(join(root, project), "utf8"));
    for (const environment of settings.value.get("environments").keys()) {
      objects.push(...(await renderIn(join(root, project, ".."), "--env", environment, ...HOLD)).objects);
    }
  }
  return objects;
}

/** The objects of kro's examples and end-to-end cases, and of Koreo's examples, as far as they render. */
export async function renderCorpus() {
  const apps = [
    ...EXAMPLES.map(exampleFiles),
    ...foldersIn("kro/e2e").map((files) => only(files, /^(?!.*(assert|invalid|update|chainsaw)).*\.yaml$/)),
    ...readdirSync(corpusPath("koreo/examples")).flatMap((cloud) => foldersIn(`koreo/examples/${cloud}`)),
  ];
  const objects = [];
  for (const files of apps) objects.push(...(await render(files, ...HOLD)).objects);
  return objects;
}

function foldersIn(path: string) {
  const folders = readdirSync(corpusPath(path), { withFileTypes: true }).filter((entry) =>
    entry.isDirectory(),
  );
  return folders.map(({ name }) => readFiles(corpusPath(path, name)));
}

function only(files, pattern: RegExp) {
  return Object.fromEntries(Object.entries(files).filter(([path]) => pattern.test(path)));
}
