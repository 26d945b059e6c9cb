import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { EXECUTABLE, ROOT } from "../support/cli.ts";
import { readFiles, temporaryFolder } from "../support/files.ts";
import { checkoutAndRemote, GIT_VARIABLES } from "../support/git.ts";

const { run: script } = parse(readFileSync(join(ROOT, "action.yml"), "utf8")).runs.steps.at(-1);
const VALUES = "apps/storefront/values/staging.yaml";

/** Runs the action's script as a runner would. */
function runAction(cwd: string, inputs: object) {
  const temp = temporaryFolder();
  const runner = {
    RUNNER_TEMP: temp,
    GITHUB_OUTPUT: join(temp, "output"),
    GITHUB_STEP_SUMMARY: join(temp, "summary"),
  };
  const env = {
    PATH: process.env.PATH,
    ...GIT_VARIABLES,
    ...runner,
    PREAPPLY: EXECUTABLE,
    ENVIRONMENT: "",
    BASE: "HEAD^",
    ...inputs,
  };
  const result = spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", script], {
    cwd,
    env,
    encoding: "utf8",
  });
  return { ...result, files: readFiles(temp) };
}

describe("the GitHub Action's script", () => {
  it("publishes, reviews and annotates", () => {
    const { checkout, remote } = checkoutAndRemote(readFiles(join(ROOT, "examples/shop")));
    expect(runAction(checkout.folder, { COMMAND: "publish", ENVIRONMENT: "staging" }).status).toBe(0);
    expect([remote.resolve("deploy/staging"), remote.resolve("deploy/prod")].map(Boolean)).toEqual([
      true,
      false,
    ]);

    checkout.commit({ [VALUES]: "tag: 9.9.9\n" });
    const review = runAction(checkout.folder, { COMMAND: "diff" });
    expect(review.files.summary).toContain("9.9.9");
    expect(review.files.output).toMatch(/^review=.*preapply-review.md\n$/);

    checkout.commit({ [VALUES]: "tga: 9.9.9\n" });
    const check = runAction(checkout.folder, { COMMAND: "check" });
    expect(check).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(`::error file=${VALUES},line=1`),
    });
  });

  it("takes its inputs as text", () => {
    const cwd = temporaryFolder(readFiles(join(ROOT, "examples/knot8")));

    const result = runAction(cwd, { COMMAND: "check", ENVIRONMENT: "$(touch ran)" });

    expect(result).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no environment "$(touch ran)"'),
    });
    expect(readFiles(cwd)).not.toHaveProperty("ran");
  });
});
