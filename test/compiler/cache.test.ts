import fc from "fast-check";
import { expect, it } from "vitest";
import { withFiles } from "../../cli/overlay-tree.ts";
import { CompileCache } from "../../services/compiler/compile.ts";
import { layOut } from "../../services/compiler/layout/lay-out.ts";
import { folderTree } from "../../worker/folder-tree.ts";
import { loadProject, renderEnvironment } from "../../worker/render-project.ts";
import { configMap, configNode, definition, graph, instance, refTo, widget } from "../kro/support.ts";
import { documents, temporaryFolder } from "../support/files.ts";

const named = (name: string, ...nodes: object[]) => ({
  ...graph(...nodes),
  metadata: { name, namespace: "shop" },
});
const field = (pointer: string) => ({ annotations: { "field.knot8.io/word": pointer } });
const settings = (more: string) =>
  `version: 1\nlibrary: [lib]\napps: [apps/*]\nobserved: ["seen/{env}"]\nvalues: ["{env}.yaml", "{app}/{env}.yaml"]\nenvironments: { e: {} }\n${more}`;
const app = (suffix: string) =>
  definition(
    { spec: { word: "string | default=d" }, status: { word: "${config.data.word}" } },
    {
      id: "config",
      template: configMap(
        "${schema.metadata.name}",
        { word: `\${schema.spec.word}${suffix}` },
        { labels: { pick: "${schema.spec.word}" } },
      ),
    },
  );
const seen = (id: string) =>
  documents({ ...widget("cloud", undefined, { namespace: "shop" }), status: { id } });
const reader = (name: string) =>
  named(
    "reader",
    { id: "it", ref: refTo("ConfigMap", { name }) },
    configNode("copy", { word: "${it.data.word}" }),
  );

/** The versions that each file can have. The first ones render; some others are broken on purpose. */
const VERSIONS: Record<string, (string | undefined)[]> = {
  "preapply.yaml": [
    "live: hold",
    "live: defer",
    "live: hold\nnamespace: n",
    "live: hold\nset: { word: s }",
    "live: hold\nordering: flux",
  ].map(settings),
  "lib/app.yaml": [documents(app("")), documents(app("!")), `# moved\n${documents(app(""))}`],
  "e.yaml": [
    undefined,
    "word: shared",
    "# moved\nword: shared",
    "word: Not a label!",
    "word: Not a label!\n# more",
    "word:   Not a label!",
    "word:\n  Not a label!",
    "\nword: Not a label!",
    "word: 1.10",
    "word: 1.1",
  ],
  "apps/a/e.yaml": [undefined, "word: x", "word: own"],
  "apps/a/web.yaml": [instance({ word: "x" }, field("/spec/word")), instance({}, field("/spec/word"))].map(
    (one) => documents(one),
  ),
  "apps/a/plain.yaml": [
    documents(configMap("plain", { word: "p" }, field("/data/word"))),
    undefined,
    documents(configMap("plain", { word: 1 })),
  ],
  "apps/b/reader.yaml": [
    documents(reader("web")),
    documents(reader("child")),
    `\n\n${documents(reader("web"))}`,
    undefined,
  ],
  "apps/b/patch.yaml": [
    undefined,
    documents(named("patch", { id: "p", patch: configMap("web", { word: "patched" }) })),
  ],
  "apps/b/list.yaml": [
    documents(
      named(
        "list",
        { id: "all", ref: refTo("ConfigMap", { selector: { matchLabels: { pick: "x" } } }) },
        configNode("list", { n: "${string(size(all))}" }),
      ),
    ),
  ],
  "apps/c/chain.yaml": [
    documents(
      named(
        "chain",
        { id: "cloud", template: widget("cloud") },
        { id: "child", template: instance({ word: "${cloud.status.id}" }, { name: "child" }) },
        configNode("after", { word: "${child.status.word}" }),
      ),
    ),
    undefined,
  ],
  "seen/e/cloud.yaml": [seen("x"), seen("other"), undefined],
};

const EDITS = fc.array(fc.tuple(fc.constantFrom(...Object.keys(VERSIONS)), fc.nat(59)), {
  minLength: 12,
  maxLength: 12,
});

/** Chance seldom moves a refused value from line to line, which only its message shows. */
const EVERY_SHARED_VERSION = VERSIONS["e.yaml"].map((_, choice): [string, number] => ["e.yaml", choice]);

it("gives a warm render the bytes and messages of a cold one, after any sequence of edits", async () => {
  const nothing = folderTree(temporaryFolder());
  // As in a worker, a version that comes back is the very same array.
  const blobs = new Map(
    Object.values(VERSIONS)
      .flat()
      .map((text) => [text, Buffer.from(text ?? "")]),
  );
  let reused = 0;
  let published = 0;

  async function render(texts: Map<string, string | undefined>, cache?: CompileCache) {
    const present = [...texts].filter(([, text]) => text !== undefined);
    const tree = withFiles(
      nothing,
      new Map(present.map(([path, text]) => [path, cache ? blobs.get(text) : Buffer.from(text)])),
    );
    const { settings: project } = await loadProject(tree);
    return renderEnvironment({
      tree,
      project,
      environment: project.environments[0],
      previous: undefined,
      now: new Date(0),
      cache,
    });
  }

  await fc.assert(
    fc.asyncProperty(EDITS, async (edits) => {
      const texts = new Map(Object.entries(VERSIONS).map(([path, [first]]) => [path, first]));
      const cache = new CompileCache();
      let last = await render(texts, cache);
      for (const [path, choice] of edits) {
        texts.set(path, VERSIONS[path][choice % VERSIONS[path].length]);
        const [warm, cold] = [await render(texts, cache), await render(texts)];

        expect(warm.diagnostics).toEqual(cold.diagnostics);
        expect(layOut(warm)).toEqual(layOut(cold));
        if (warm.objects.length > 0) published++;
        if (warm.objects.some(({ manifest }) => last.objects.some((old) => old.manifest === manifest)))
          reused++;
        last = warm;
      }
    }),
    { seed: 3, numRuns: 40, examples: [[EVERY_SHARED_VERSION]] },
  );
  expect(published).toBeGreaterThan(200);
  expect(reused).toBeGreaterThan(100);
});
