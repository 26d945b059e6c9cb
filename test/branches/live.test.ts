import { describe, expect, it } from "vitest";
import { preapply, renderIn } from "../support/cli.ts";
import { readFiles, temporaryFolder, writeFiles } from "../support/files.ts";
import { checkoutWith, GIT_VARIABLES } from "../support/git.ts";
import { findDeadlock } from "./argocd-model.ts";
import { manifest, workload } from "./objects.ts";

const WAVE = "argocd.argoproj.io/sync-wave";
const database = {
  apiVersion: "example.com/v1",
  kind: "Database",
  metadata: { name: "db", namespace: "shop" },
};

function deployment(name, options) {
  return workload("Deployment", name, { ...options, spec: { selector: { matchLabels: { app: name } } } });
}

/** The ConfigMap needs a live value. The Deployment names it as plain text, so no edge says that it needs it. */
function project(live, ordering = "argocd") {
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const nodes = [
    { id: "db", template: database },
    {
      id: "settings",
      template: manifest("ConfigMap", "settings", { data: { host: "${db.status.host}", script: "$$" } }),
    },
    { id: "data", template: manifest("PersistentVolumeClaim", "data", { spec: claim }) },
    { id: "web", template: deployment("web", { configMaps: ["settings"], claims: ["data"] }) },
    { id: "last", template: manifest("ConfigMap", "last", { data: { after: "${web.metadata.name}" } }) },
  ];
  return {
    "preapply.yaml": JSON.stringify({
      version: 1,
      apps: ["web"],
      observed: ["observed/{env}"],
      live,
      ordering,
      environments: { prod: {} },
    }),
    "web/graph.yaml": JSON.stringify(manifest("Graph", "web", { spec: { nodes } })),
  };
}

describe("a render with values that only a cluster knows", () => {
  it("puts no workload ahead of the residual Graph that makes its ConfigMap", async () => {
    const result = await renderIn(temporaryFolder(project("defer")));
    expect(result.errors).toEqual([]);
    const waves = ["Database", "Graph", "PersistentVolumeClaim", "Deployment"].map(
      (kind) => result.object(kind).metadata.annotations[WAVE],
    );
    expect(waves).toEqual(["0", "1", "1", "1"]);
    expect(findDeadlock(result.objects, new Set())).toEqual([]);
  });

  it.each(["argocd", "flux", "kpt"])(
    "leaves a branch for %s byte for byte as it was while an object is held",
    async (ordering) => {
      const checkout = checkoutWith(project("hold", ordering));
      async function branchFiles() {
        const out = temporaryFolder();
        const { status, stderr } = await preapply(["render", "--out", out], {
          cwd: checkout.folder,
          env: GIT_VARIABLES,
        });
        expect(status, stderr).toBe(0);
        return { files: readFiles(out), stderr };
      }
      writeFiles(checkout.folder, {
        "observed/prod/db.yaml": JSON.stringify({ ...database, status: { host: "db.internal" } }),
      });
      const published = await branchFiles();
      checkout.git("fetch", "--quiet", checkoutWith(published.files).folder, "main:deploy/prod");

      writeFiles(checkout.folder, { "observed/prod/db.yaml": "" });
      const held = await branchFiles();
      expect(held.stderr).toContain("held");
      expect(held.files).toEqual(published.files);
    },
  );
});
