import { describe, expect, it } from "vitest";
import { manifest, ordered, rendered, service, workload } from "./objects.ts";
import { randomApp } from "./random-app.ts";

const DEPENDS_ON = "config.kubernetes.io/depends-on";

function targets(objects) {
  const { names, annotations } = ordered(objects, { ordering: "kpt" });
  return Object.fromEntries(names.map((name) => [name, annotations(name)[DEPENDS_ON]]));
}

describe("ordering: kpt", () => {
  it("names each dependency once, in kpt's spelling, after the author's own", () => {
    const own = "/namespaces/shop/Secret/db";
    const secret = rendered(manifest("Secret", "db"));
    const role = rendered(manifest("ClusterRole", "reader"));
    const database = rendered(workload("StatefulSet", "db"));
    const web = workload("Deployment", "web", { secrets: ["db"], annotations: { [DEPENDS_ON]: own } });
    expect(
      targets([secret, role, database, rendered(web, { after: [secret, role, database] })])["Deployment/web"],
    ).toBe(`${own},apps/namespaces/shop/StatefulSet/db,rbac.authorization.k8s.io/ClusterRole/reader`);
  });

  it("names no Namespace and nothing outside the app", () => {
    const earlier = [
      rendered(manifest("Namespace", "shop")),
      rendered(manifest("Secret", "db"), { app: "other" }),
    ];
    expect(
      targets([...earlier, rendered(service("web"), { after: earlier })])["Service/web"],
    ).toBeUndefined();
  });

  it("applies a claim together with its workload, and never waits for it", () => {
    const job = rendered(workload("Job", "migrate"));
    const claim = rendered(manifest("PersistentVolumeClaim", "data"));
    const web = rendered(workload("Deployment", "web", { claims: ["data"] }), { after: [claim, job] });
    expect(targets([job, claim, web])).toEqual({
      "Job/migrate": undefined,
      "PersistentVolumeClaim/data": "batch/namespaces/shop/Job/migrate",
      "Deployment/web": "batch/namespaces/shop/Job/migrate",
    });
  });

  it("writes no cycle for seeded random apps", () => {
    for (let seed = 0; seed < 200; seed++) {
      const waiting = new Map(Object.entries(targets(randomApp(seed).objects)));
      for (let size = -1; size !== waiting.size; ) {
        size = waiting.size;
        for (const [name, list] of waiting) {
          const names = list?.split(",").map((target) => target.split("/").slice(-2).join("/")) ?? [];
          if (!names.some((target) => waiting.has(target))) waiting.delete(name);
        }
      }
      expect([...waiting], `seed ${seed}`).toEqual([]);
    }
  });
});

describe("ordering: none", () => {
  it("sorts by dependency and annotates nothing", () => {
    const job = rendered(workload("Job", "migrate"), { component: "graph" });
    const settings = rendered(manifest("ConfigMap", "a", { data: { script: "${HOME}" } }), { after: [job] });
    expect(ordered([settings, job], { ordering: "none" }).objects).toEqual([job, settings]);
  });

  it("still protects a patch, from every consumer", () => {
    const result = ordered([rendered(manifest("ConfigMap", "theirs"), { form: "partial" })], {
      ordering: "none",
    });
    expect(result.annotations("ConfigMap/theirs")).toEqual({
      "argocd.argoproj.io/sync-options": "ServerSideApply=true,Validate=false,Prune=false,Delete=false",
      "kustomize.toolkit.fluxcd.io/ssa": "merge",
      "kustomize.toolkit.fluxcd.io/prune": "disabled",
      "client.lifecycle.config.k8s.io/deletion": "detach",
    });
  });
});
