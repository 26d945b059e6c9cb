import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, it } from "vitest";
import { readPublication } from "../../services/branch/index.ts";
import { Memo } from "../../services/compiler/cache/index.ts";
import { Diagnostics } from "../../services/compiler/diagnostics/index.ts";
import { CompileCache } from "../../services/compiler/index.ts";
import { treeOfFiles } from "../../services/compiler/model/index.ts";
import { loadProject, planPublication } from "../../services/project/index.ts";
import { documents } from "../support/files.ts";
import { manifest } from "./objects.ts";

const ROUNDS = 40;
/** Results are stored under a list's first item. In web, one object is first in the sources, and the other once sorted. */
const OBJECTS = [
  ["web", "1", "ServiceAccount"],
  ["web", "2", "ResourceQuota"],
  ["db", "1", "ConfigMap"],
];

it("lets go of the objects and the files that later publications have replaced", async () => {
  const settings = "{ version: 1, apps: [apps/*], environments: { prod: {} } }";
  const sources = new Map([["preapply.yaml", Buffer.from(settings)]]);
  const { settings: project } = await loadProject(treeOfFiles(sources));
  const [cache, memo] = [new CompileCache(), new Memo()];
  let files = new Map();
  const versions = [];

  async function publish([app, file, kind], round: number) {
    const object = manifest(kind, app, { annotations: { round: String(round) } });
    sources.set(`apps/${app}/${file}.yaml`, Buffer.from(documents(object)));
    const previous = readPublication(files, new Diagnostics(), memo);
    const { update } = await planPublication({
      tree: treeOfFiles(sources),
      project,
      environment: project.environments[0],
      now: new Date(0),
      previous,
      branch: { files, owner: previous },
      consents: async () => [],
      cache,
      memo,
    });
    const written = [...update.write].map(([path, text]) => [path, new TextEncoder().encode(text)]);
    files = new Map([...files, ...written]);
    const { manifest: rendered } = update.render.objects.find(({ address }) => address.kind === kind);
    versions.push(...[rendered, ...written.map(([, bytes]) => bytes)].map((each) => new WeakRef(each)));
  }

  for (let round = 0; round < ROUNDS; round++) for (const object of OBJECTS) await publish(object, round);
  await nextTurn();
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();

  expect(versions.length).toBeGreaterThanOrEqual(2 * ROUNDS * OBJECTS.length);
  expect(versions.filter((version) => version.deref()).length).toBeLessThan(ROUNDS / 2);
  // Otherwise the caches themselves could have been collected.
  await publish(OBJECTS[0], ROUNDS);
});
