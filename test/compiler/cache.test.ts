import fc from "fast-check";
import { expect, it } from "vitest";
import { layOutFolders } from "../../services/branch/index.ts";
import { Memo } from "../../services/compiler/cache/index.ts";
import { CompileCache } from "../../services/compiler/index.ts";
import { folderTree, loadProject, renderEnvironment, withFiles } from "../../services/project/index.ts";
import { manifest, service, workload } from "../branches/objects.ts";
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
    documents(named("patch", { id: "p", patch: configMap("plain", undefined, { labels: { pick: "x" } }) })),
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

/** Chance seldom moves a refused value from line to line, which only its message shows. */
const EVERY_SHARED_VERSION = VERSIONS["e.yaml"].map((_, choice): [string, number] => ["e.yaml", choice]);

it("gives a warm render the bytes and messages of a cold one, after any sequence of edits", async () => {
  const { published, reused } = await editAtRandom(VERSIONS, [EVERY_SHARED_VERSION]);
  expect(published).toBeGreaterThan(200);
  expect(reused).toBeGreaterThan(100);
});

const plain = (kind: string, name: string, fields = {}) => documents(manifest(kind, name, fields));
const deployment = (name: string, fields = {}) =>
  documents(workload("Deployment", name, { spec: { selector: { matchLabels: { app: name } } }, ...fields }));
const keyOfSettings = { name: "WORD", valueFrom: { configMapKeyRef: { name: "settings", key: "word" } } };
const crd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    names: { kind: "Widget", plural: "widgets" },
    scope: "Namespaced",
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};
const binding = plain("RoleBinding", "runner", {
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "runner" },
  subjects: [{ kind: "ServiceAccount", name: "runner" }],
});
const sealed = { ...manifest("SealedSecret", "token"), apiVersion: "bitnami.com/v1alpha1" };

/** The app "a" hardly changes, and all that it depends on comes and goes in the apps after it. */
const NEIGHBOURS: Record<string, (string | undefined)[]> = {
  "preapply.yaml": ["argocd", "argocd", "flux", "kpt"].map(
    (ordering) => `version: 1\napps: [apps/*]\nenvironments: { e: {} }\nordering: ${ordering}`,
  ),
  "apps/a/web.yaml": [
    deployment("web", {
      account: "runner",
      secrets: ["token"],
      env: [keyOfSettings, { name: "API", value: "http://api" }],
    }),
  ],
  "apps/a/api.yaml": [documents(service("api"))],
  "apps/a/widget.yaml": [documents(widget("one", undefined, { namespace: "shop" }))],
  "apps/a/late.yaml": [
    documents(
      named(
        "late",
        { id: "it", ref: refTo("ConfigMap", { name: "settings" }) },
        configNode("late", { word: "${it.metadata.name}" }),
      ),
    ),
    undefined,
  ],
  "apps/b/settings.yaml": [{ word: "a" }, { other: "a" }].map((data) =>
    plain("ConfigMap", "settings", { data }),
  ),
  "apps/c/namespace.yaml": [undefined, plain("Namespace", "shop")],
  "apps/c/user.yaml": [undefined, deployment("user", { configMaps: ["late"] })],
  "apps/d/crd.yaml": [undefined, documents(crd)],
  "apps/e/api.yaml": [undefined, deployment("api")],
  "apps/f/binding.yaml": [undefined, binding],
  "apps/g/token.yaml": [undefined, documents(sealed), plain("Secret", "token")],
};

it("does so too for an app whose neighbours change", async () => {
  const { published, reused } = await editAtRandom(NEIGHBOURS);
  expect(published).toBeGreaterThan(300);
  expect(reused).toBeGreaterThan(300);
});

it("does so too for many Graphs that share a selector, of which some are edited", async () => {
  const names = Array.from({ length: 33 }, (_, index) => `tenant-${index}`);
  const selecting = (name: string, port: number) =>
    named(
      name,
      { id: "all", ref: refTo("ConfigMap", { selector: {} }) },
      {
        id: "it",
        template: {
          ...refTo("Service", { name, labels: { count: "${string(size(all))}" } }),
          spec: { ports: [{ port }] },
        },
      },
    );
  const versions = {
    "preapply.yaml": ["version: 1\napps: [apps/*]\nenvironments: { e: {} }\nordering: flux"],
    "apps/a/all.yaml": [documents(...names.map((name) => configMap(name, {}, { namespace: "shop" })))],
    ...Object.fromEntries(
      names.map((name) => [`apps/a/${name}.yaml`, [80, 81].map((port) => documents(selecting(name, port)))]),
    ),
  };
  expect((await editAtRandom(versions, [], 1)).published).toBe(12);
});

/** Compares the two renders after each edit, and counts those that had objects and those that reused some. */
async function editAtRandom(versions: typeof VERSIONS, examples: [string, number][][] = [], numRuns = 40) {
  const nothing = folderTree(temporaryFolder());
  const counts = { reused: 0, published: 0 };

  async function render(texts: Map<string, string | undefined>, cache?: CompileCache) {
    const present = [...texts].filter(([, text]) => text !== undefined);
    const tree = withFiles(nothing, new Map(present.map(([path, text]) => [path, Buffer.from(text)])));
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

  const paths = Object.keys(versions).filter((path) => versions[path].length > 1);
  const edits = fc.array(fc.tuple(fc.constantFrom(...paths), fc.nat(59)), { minLength: 12, maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(edits, async (sequence) => {
      const texts = new Map(Object.entries(versions).map(([path, [first]]) => [path, first]));
      const cache = new CompileCache();
      const branchMemo = new Memo();
      let last = await render(texts, cache);
      for (const [path, choice] of sequence) {
        texts.set(path, versions[path][choice % versions[path].length]);
        const [warm, cold] = [await render(texts, cache), await render(texts)];

        expect(warm.diagnostics).toEqual(cold.diagnostics);
        expect(orderOf(warm)).toEqual(orderOf(cold));
        expect(layOutFolders(warm, undefined, branchMemo)).toEqual(layOutFolders(cold));
        if (warm.objects.length > 0) counts.published++;
        if (warm.objects.some(({ manifest }) => last.objects.some((old) => old.manifest === manifest)))
          counts.reused++;
        last = warm;
      }
    }),
    { seed: 3, numRuns, examples: examples.map((example) => [example]) },
  );
  return counts;
}

function orderOf({ objects }) {
  return objects.map(({ address, dependsOn }) => [address, dependsOn]);
}
