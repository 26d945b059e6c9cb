import { afterEach, expect, it, vi } from "vitest";
import { run } from "../../cli/run.ts";
import { temporaryFolder } from "../support/files.ts";

const CONFIG = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: one }\n";
const ERASE = "\r\x1b[K";

afterEach(() => vi.restoreAllMocks());

/** What `render` writes to stderr, if each look at the clock finds it `stepMs` later. */
async function stderrOf(stepMs: number, isTerminal: boolean) {
  let now = 0;
  vi.spyOn(performance, "now").mockImplementation(() => (now += stepMs));
  let stderr = "";
  await run(["render", "."], {
    cwd: temporaryFolder({ "one.yaml": CONFIG }),
    env: {},
    isInteractive: { stdin: false, stdout: false, stderr: isTerminal },
    readStdin: async () => new Uint8Array(),
    out: () => {},
    err: (text) => {
      stderr += text;
    },
  });
  return stderr;
}

it("shows the steps of a long render on one line, and erases it", async () => {
  expect((await stderrOf(1000, true)).split(ERASE)).toEqual([
    "",
    "default: reading file 1 of 1",
    "default: expanding document 1 of 1",
    "default: validating",
    "default: ordering",
    "",
  ]);
});

it("shows nothing for a quick render, or where stderr is no terminal", async () => {
  expect(await stderrOf(1, true)).toBe("");
  expect(await stderrOf(1000, false)).toBe("");
});
