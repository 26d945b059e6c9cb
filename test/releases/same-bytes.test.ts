// Holds this checkout's build to the output of the executable that PREAPPLY_BASELINE names.

import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { recordedRuns } from "../koreo/corpus-workflows.ts";
import { EXAMPLES, exampleFiles } from "../kro/corpus-examples.ts";
import { EXECUTABLE } from "../support/cli.ts";
import { readFiles, temporaryFolder } from "../support/files.ts";
import { corpusPath, describeWith } from "../support/needs.ts";
import { run } from "./executable.ts";
import { seededProject } from "./seeded-project.ts";

const BASELINE = process.env.PREAPPLY_BASELINE && resolve(process.env.PREAPPLY_BASELINE);
/** Messages may be reworded from one release to the next, while manifests may not. */
const IGNORES_MESSAGES = Boolean(process.env.PREAPPLY_IGNORE_MESSAGES);
const DIAGNOSTICS = /^ {2}"diagnostics": \[(?:\]|.*?^ {2}\])/ms;
const SEEDS = Array.from({ length: 40 }, (_, index) => index + 1);
/** Keys that the first release lacks. A release may add keys to its JSON. */
const ADDED_KEYS = /^ *"end(?:Line|Column)": (?:\d+|null),\n|^ {2}"sources": \[(?:\]|.*?^ {2}\]),\n/gms;

/** All that a command prints and leaves behind, in a copy of the files that is its own. */
async function outcomeOf(executable: string, files, command: string) {
  const cwd = temporaryFolder(files);
  const { status, stdout, stderr } = await run(command.split(" "), { cwd, executable });
  return {
    status,
    stdout: (IGNORES_MESSAGES ? stdout.replace(DIAGNOSTICS, "") : stdout).replace(ADDED_KEYS, ""),
    stderr: IGNORES_MESSAGES ? "" : stderr.replaceAll(cwd, "."),
    files: readFiles(cwd),
  };
}

/** Gives the exit status that both executables agree on. */
async function expectSameBytes(files, command: string) {
  const [released, current] = await Promise.all([
    outcomeOf(BASELINE, files, command),
    outcomeOf(EXECUTABLE, files, command),
  ]);
  expect(current, `preapply ${command}`).toEqual(released);
  // Two executables that both refuse the command line would agree, and prove nothing.
  expect([0, 1], released.stderr).toContain(released.status);
  return released.status;
}

/** The examples are the baseline's own, since later ones may use what it lacks. */
function compareExamples() {
  const folder = join(BASELINE, "../../examples");
  const examples = readdirSync(folder).filter((name) => existsSync(join(folder, name, "preapply.yaml")));
  describe.each(examples)("the example %s", (example) => {
    const files = readFiles(join(folder, example));
    const environments = Object.keys(parse(files["preapply.yaml"]).environments);
    const commands = environments.flatMap((name) => [
      `render --env ${name}`,
      `render --env ${name} --format json`,
      `render --env ${name} --out branch`,
      `graph --env ${name}`,
    ]);

    it.each([...commands, "check"])("%s", async (command) => {
      expect(await expectSameBytes(files, command)).toBe(0);
    });
  });
}

function compareSeededProjects() {
  it.each(SEEDS)("the project of seed %i", async (seed) => {
    const { files, hasMistake } = seededProject(seed);
    for (const command of ["render --format json", "render --out branch"]) {
      expect(await expectSameBytes(files, command)).toBe(hasMistake ? 1 : 0);
    }
  });
}

function compareCorpus() {
  it.each(EXAMPLES)("kro's example $name", async (example) => {
    const files = exampleFiles(example);
    await expectSameBytes(files, "render . --live hold");
    if (example.outcome === "live") await expectSameBytes(files, "render . --live defer --format json");
  });

  it.each(readdirSync(corpusPath("kro/e2e")))("kro's end-to-end case %s", async (name) => {
    const files = readFiles(corpusPath("kro/e2e", name));
    const applied = Object.keys(files).filter((path) =>
      /^(rgd|(valid-)?instance|configmap)\.yaml$/.test(path),
    );
    await expectSameBytes(files, `render ${applied.join(" ")}`);
  });

  it.each(recordedRuns())("Koreo's Workflow run $title", async ({ files }) => {
    await expectSameBytes(files, "render . --live hold --format json");
  });

  it("Koreo's FunctionTests", async () => {
    await expectSameBytes(readFiles(corpusPath("koreo")), "test . --format json");
  });

  it.each(readdirSync(corpusPath("knot8/upstream/testdata")))("knot8's %s", async (name) => {
    await expectSameBytes(readFiles(corpusPath("knot8/upstream/testdata")), `render ${name}`);
  });

  it.each(["check", "materialize"])("the sample Operation, with --operations %s", async (mode) => {
    await expectSameBytes(readFiles(corpusPath("operations/samples")), `render . --operations ${mode}`);
  });
}

if (BASELINE) {
  compareExamples();
  compareSeededProjects();
  describeWith(["corpus"], "the corpus", compareCorpus);
} else {
  const reason = "comparing bytes cannot run: set PREAPPLY_BASELINE to a release's executable";
  process.stderr.write(`Skipped: ${reason}\n`);
  it.skip(reason);
}
