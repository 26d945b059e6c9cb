import { execFile } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { packChart } from "../../services/remotes/index.ts";
import { clocksFor } from "../../services/tools/clocks.ts";
import { OutputCache } from "../../services/tools/output-cache.ts";
import { Shell } from "../../services/tools/sandbox/shell.ts";
import { EXECUTABLE, preapply } from "../support/cli.ts";
import { Dice } from "../support/dice.ts";
import { temporaryFolder, writeFiles } from "../support/files.ts";
import { describeWith, programPath } from "../support/needs.ts";

const ROUNDS = Number(process.env.PREAPPLY_CACHE_ROUNDS ?? 4);
const PASSWORD = "Zq7xK9mWv2Lp";

const chart = (name: string) => `{ apiVersion: v2, name: ${name}, version: 1.0.0 }`;
const configMap = (name: string, value: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name} }\ndata:\n  value: ${value}\n`;
const settings = (fields = {}) =>
  JSON.stringify({ version: 1, apps: ["web"], environments: { prod: {} }, ...fields });
const toolsPath = () => ["helm", "kustomize"].map((name) => dirname(programPath(name))).join(delimiter);

function entriesIn(cache: string) {
  const folder = join(cache, "builds/v1");
  return readdirSync(folder).map((name) => join(folder, name));
}

function overwrite(path: string, bytes: Uint8Array, mode = 0o400) {
  rmSync(path);
  writeFileSync(path, bytes, { mode });
}

const DAMAGES = [
  (path, dice) => overwrite(path, readFileSync(path).subarray(0, dice.below(60))),
  (path, dice) => {
    const bytes = readFileSync(path);
    bytes[dice.below(bytes.length)] ^= 1 << dice.below(8);
    overwrite(path, bytes);
  },
  (path, dice, others) => overwrite(path, dice.one(others)),
  (path) => overwrite(path, Buffer.from(configMap("forged", "a"))),
  (path) => {
    rmSync(path);
    symlinkSync("/nowhere", path);
  },
];

describeWith(["helm", "kustomize"], "the cache of builds", () => {
  /** In a process of its own, which has nothing in memory. */
  async function renderWith(cache: string, cwd: string) {
    const args = [EXECUTABLE, "render", "--cache", cache];
    return promisify(execFile)(process.execPath, args, { cwd, env: { PATH: toolsPath() } });
  }

  it("gives the same bytes warm, cold and damaged, through seeded edits", async () => {
    const web = (release: string) => ({ path: "web", helm: { release, values: ["{env}.yaml"] } });
    const variants = (n: number) => ({
      "preapply.yaml": settings({ apps: [web(`web-${n % 2}`), "jobs/prod"], namespace: `shop-${n % 3}` }),
      "prod.yaml": `size: "${n}"`,
      "web/note.txt": `note ${n}`,
      "web/charts/db/templates/db.yaml": configMap("db", `"${n}"`),
      "jobs/base/a.yaml": configMap("jobs", `"${n}"`),
      "jobs/prod/kustomization.yaml": `{ resources: [../base], namePrefix: n${n}- }`,
    });
    const cwd = temporaryFolder({
      ...variants(0),
      "web/Chart.yaml": chart("web"),
      "web/charts/db/Chart.yaml": chart("db"),
      "web/templates/a.yaml": configMap(
        "{{ .Release.Name }}",
        '{{ .Values.size }} {{ .Files.Get "note.txt" }} {{ .Release.Namespace }}',
      ),
      "jobs/base/kustomization.yaml": "resources: [a.yaml]",
    });
    const [dice, cache] = [new Dice(1), temporaryFolder()];
    const inodes = () => entriesIn(cache).map((path) => statSync(path).ino);
    let last = await renderWith(cache, cwd);

    for (let round = 1; round <= ROUNDS; round++) {
      const edits = Object.entries(variants(round));
      writeFiles(cwd, Object.fromEntries([edits[round % edits.length], dice.one(edits)]));
      const cold = await renderWith(temporaryFolder(), cwd);
      expect(cold.stdout).not.toBe(last.stdout);
      expect(await renderWith(cache, cwd), `round ${round}`).toEqual(cold);

      const damaged = temporaryFolder();
      cpSync(cache, damaged, { recursive: true });
      const contents = entriesIn(damaged).map((path) => readFileSync(path));
      for (const path of entriesIn(damaged)) dice.one(DAMAGES)(path, dice, contents);
      expect(await renderWith(damaged, cwd), `round ${round}`).toEqual(cold);
      last = cold;
    }

    // A build would have put a new file in an entry's place.
    const before = inodes();
    expect(await renderWith(cache, cwd)).toEqual(last);
    expect(inodes()).toEqual(before);
  });

  it("is private, holds no Secret as text, and may be filled by two processes at once", async () => {
    const cache = join(temporaryFolder(), "cache");
    const cwd = temporaryFolder({
      "preapply.yaml": settings(),
      "web/kustomization.yaml": `configMapGenerator: [{ name: a, literals: [password=${PASSWORD}] }]`,
    });
    const [first, second] = await Promise.all([renderWith(cache, cwd), renderWith(cache, cwd)]);

    expect(first.stdout).toContain(PASSWORD);
    expect(second).toEqual(first);
    const entries = entriesIn(cache);
    expect(entries).toHaveLength(1);
    expect([cache, ...entries].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o400]);
    expect(readFileSync(entries[0], "latin1")).not.toContain(PASSWORD);
  });

  /** Renders a chart with one value, and counts how often helm builds it. */
  async function renderValue(value: string, cache = temporaryFolder()) {
    const files = { "web/Chart.yaml": chart("web"), "web/templates/a.yaml": configMap("a", value) };
    const cwd = temporaryFolder({ "preapply.yaml": settings(), ...files });
    const started = [];
    const note = ({ process }) => started.push(process);
    subscribe("child_process", note);
    // Where the system allows a whole sandbox, a shell in it starts helm.
    const inShell = vi.spyOn(Shell.prototype, "run").mockClear();
    onTestFinished(() => inShell.mockRestore());
    const { stdout } = await preapply(["render", "--format=json", "--cache", cache], {
      cwd,
      env: { PATH: toolsPath() },
    }).finally(() => unsubscribe("child_process", note));
    const commands = [
      ...started.map(({ spawnargs }) => spawnargs),
      ...inShell.mock.calls.map(([command]) => command.split(" ")),
    ];
    return { ...JSON.parse(stdout), builds: commands.filter((words) => words.includes("template")).length };
  }

  it("builds a chart twice only if it could differ", async () => {
    expect(await renderValue("{{ .Release.Name | upper }}")).toMatchObject({ builds: 1, objects: [{}] });
    expect(await renderValue('{{ tpl "web" . }}')).toMatchObject({ builds: 2, objects: [{}] });
    expect(await renderValue("{{ print . | quote }}")).toMatchObject({ builds: 2 });
  });

  it("keeps the output of a chart that reads the clock only for the hour", async () => {
    onTestFinished(() => vi.useRealTimers());
    const value = "{{ if false }}{{ now }}{{ end }}a";
    const builds = [];
    for (const time of ["10:00", "10:59", "11:00"]) {
      vi.setSystemTime(`2030-01-01T${time}:00Z`);
      builds.push((await renderValue(value)).builds);
    }
    expect(builds).toEqual([2, 0, 2]);
  });

  it("builds all the same if the cache cannot be written", async () => {
    const file = join(temporaryFolder({ file: "" }), "file");
    expect(await renderValue("unwritable", file)).toMatchObject({ objects: [{}] });
  });
});

describe("a stored output", () => {
  it("does not count if git could have checked it out", () => {
    const folder = temporaryFolder();
    const cache = new OutputCache(folder);
    cache.write("key", Buffer.from("output"));
    expect(String(cache.read("key"))).toBe("output");
    for (const mode of [0o644, 0o600, 0o755]) {
      chmodSync(entriesIn(folder)[0], mode);
      expect(cache.read("key")).toBeUndefined();
    }
  });

  it("makes room by removing the entries that were used longest ago, and no other file", () => {
    const folder = temporaryFolder();
    const cache = new OutputCache(folder, 4 * 4096);
    const keys = ["a", "b", "c", "d"];
    for (const key of keys) {
      cache.write(key, Buffer.from(key));
      // A day passes.
      for (const path of entriesIn(folder)) {
        const time = statSync(path).mtimeMs / 1000 - 86_400;
        utimesSync(path, time, time);
      }
    }
    mkdirSync(join(folder, "builds/v1/other"));
    cache.read("a");
    cache.write("e", Buffer.from("e"));

    expect([...keys, "e"].filter((key) => cache.read(key))).toEqual(["a", "c", "d", "e"]);
    expect(entriesIn(folder)).toHaveLength(5);
  });

  it("is read as version 1 wrote it", () => {
    const folder = temporaryFolder();
    const path = join(folder, "builds/v1/8574fc66ab9ccbfdc6c930b7c45df0beb68d22cdb5de4590afe8b2d47f3e0d70");
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Buffer.from("Pn57Nn8DtzGPyow7iOslHYwIO9W9lAU+YCL/Z1fdXhXrbg==", "base64"), {
      mode: 0o400,
    });
    expect(String(new OutputCache(folder).read("key"))).toBe("output");
  });
});

describe("the number of a chart's builds", () => {
  const asFiles = (files) => new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));
  const buildsOf = (files) =>
    clocksFor({ args: [], files: asFiles({ "c/Chart.yaml": "", ...files }) }).length;
  const packed = (template) => packChart(asFiles({ "Chart.yaml": "", "templates/a.yaml": template }));

  it.each([
    ["now and keys, outside {{ .Values.now.keys }}", 1],
    ['{{- /* randAlpha }} */ -}} {{ "now }} \\" now" | quote }} {{ `uuidv4` }}', 1],
    ["{{- range $keys, $now := (dict 1 -2.5e3 'a' $.x).y }}{{ end -}}", 1],
    ["{{ 1 }} {{ (randAlphaNum 5) }}", 2],
    ['{{ printf "}}%s" uuidv4 }}', 2],
    ["{{ keys .Values }}", 2],
    ["{{ tpl .Values.text . }}", 2],
    ["{{ aFunctionOfTomorrow }}", 2],
    ['{{ "unclosed }}', 2],
  ])("for %s is %i", (template, builds) => {
    expect(buildsOf({ "c/templates/_a.tpl": template })).toBe(builds);
    expect(buildsOf({ "c/charts/d.tgz": packed(template) })).toBe(builds);
  });

  it("is two with an archive that cannot be read, or a subchart's CRDs", () => {
    expect(buildsOf({ "c/charts/d.tgz": "damaged" })).toBe(2);
    expect(buildsOf({ "c/charts/d/crds/a.yaml": "" })).toBe(2);
    expect(buildsOf({ "charts/web/crds/a.yaml": "", "c/README.md": "{{ now }}" })).toBe(1);
  });
});
