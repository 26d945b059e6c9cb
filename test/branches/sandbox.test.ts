import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { findProgram } from "../../services/tools/index.ts";
import { TOOL_LIMITS } from "../../services/tools/invocation.ts";
import { sandboxFor } from "../../services/tools/sandbox/choose.ts";
import { runInSandbox } from "../../services/tools/sandbox/run.ts";
import { temporaryFolder } from "../support/files.ts";

const SYSTEM = ["/usr/bin", "/bin"].join(delimiter);
/** Enough runs that some must share a root. */
const MANY = 6 * availableParallelism();

// A shell stands in for the tool, since it can look around, misbehave and fail on request.
const sh = await findProgram("sh", SYSTEM);
const whole = await sandboxFor(await findProgram("printf", SYSTEM));
const bare = { limitsMemory: false };

async function run(sandbox, script, { args = [], files = {}, timeMs = TOOL_LIMITS.timeMs } = {}) {
  const { output, ...exit } = await runInSandbox(sandbox, sh, {
    args: ["-c", script, "sh", ...args],
    files: new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])),
    timeZone: "UTC",
    limits: { ...TOOL_LIMITS, timeMs },
  });
  return { ...exit, text: output.toString() };
}

const many = (each) => Promise.all(Array.from({ length: MANY }, (_, index) => each(index)));

describe.runIf(whole.mount)("a root that serves one build after another", () => {
  it("passes any text as one argument, just as a process of its own gets it", async () => {
    const piece = fc.oneof(
      fc.constantFrom(
        "'",
        '"',
        "\\",
        "\n",
        " ",
        "$(echo)",
        "`",
        "*",
        "~",
        "#",
        ";",
        "=",
        "с",
        "\x01",
        "\x81",
      ),
      fc.string({ unit: "grapheme", maxLength: 3 }),
    );
    const word = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
    const lists = fc.sample(fc.array(word, { minLength: 1, maxLength: 8 }), { seed: 1, numRuns: 60 });
    for (const sandbox of [whole, bare]) {
      const exits = await Promise.all(lists.map((args) => run(sandbox, `printf '%s\\0' "$@"`, { args })));
      expect(exits.map(({ text }) => text.split("\0").slice(0, -1))).toEqual(lists);
    }
  });

  it.each([
    ["printf out; printf complaint >&2", { status: 0, text: "out", errorText: "complaint" }],
    ["printf 000; exit 1", { status: 1, text: "000" }],
    ["read line || printf 'no input'", { status: 0, text: "no input" }],
    ['echo "$PWD/a.yaml" >&2', { errorText: "a.yaml" }],
    ['echo "$HOME" >&2', { errorText: "/home" }],
    ["kill -KILL $$", { status: "SIGKILL" }],
    ["i=0; while [ $((i += 1)) -le 3000 ]; do printf %0100d 0; done", { text: "0".repeat(300_000) }],
  ])("reports `%s` as a process of its own would", async (script, expected) => {
    expect(await run(bare, script)).toMatchObject(expected);
    for (const exit of await many(() => run(whole, script))) expect(exit).toMatchObject(expected);
  });

  it("is shared, and yet shows each build only its own files", async () => {
    const script = "echo $$ /preapply-*/project/*";
    const exits = await many((index) => run(whole, script, { files: { [`file-${index}`]: "" } }));
    const processes = exits.map(({ text }) => Number.parseInt(text, 10));
    // In a new root, the tool always gets the same number.
    expect(new Set(processes).size).toBeGreaterThan(1);
    for (const [index, { text }] of exits.entries())
      expect(text.match(/file-\d+/g)).toEqual([`file-${index}`]);
  });

  it("is not used again once a build has left something in it", async () => {
    const exits = await many(() => run(whole, "echo /bin/*; : >/bin/left"));
    expect(new Set(exits.map(({ text }) => text))).toEqual(new Set(["/bin/sh\n"]));
  });

  it("lets no process of one build print into the output of a later one", async () => {
    const wait = "i=0; while [ $((i += 1)) -le 10000 ]; do :; done";
    const exits = await many((index) =>
      run(whole, index % 2 === 0 ? `(${wait}; ${wait}; printf late) & printf own` : `${wait}; printf own`),
    );
    // A busy machine may let it print in time for its own build.
    const others = exits.filter((_, index) => index % 2 === 1);
    expect(others.map(({ text }) => text)).toEqual(others.map(() => "own"));
  });

  it("ends all that a build started at the time limit, and spares the other builds", async () => {
    // The run would never end if the second loop kept its pipes open.
    const endless = run(whole, "while :; do :; done & while :; do :; done", { timeMs: 200 });
    const others = await many((index) => run(whole, `printf ${index}`));
    expect(await endless).toMatchObject({ passedLimit: "time" });
    expect(others.map(({ text }) => Number(text))).toEqual([...others.keys()]);
  });

  it("ends a build that prints without end", async () => {
    expect(await run(whole, "while :; do printf %01000000d 0; done")).toMatchObject({
      passedLimit: "output",
    });
  });

  it("is gone once no build waits", async () => {
    const parent = temporaryFolder();
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv("TMPDIR", parent);
    await many((index) => run(whole, `exit ${index % 2}`));
    expect(readdirSync(parent)).toEqual([]);
  });
});
