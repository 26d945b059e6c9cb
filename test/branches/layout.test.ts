import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { layOut, layOutFolders, planUpdate, readPublication } from "../../services/branch/index.ts";
import { Memo } from "../../services/compiler/cache/index.ts";
import { Diagnostics } from "../../services/compiler/diagnostics/index.ts";
import { followerName } from "../../services/compiler/model/index.ts";
import { yaml } from "../support/files.ts";
import { asBytes, manifest, ordered, rendered, service, workload } from "./objects.ts";

function read(files) {
  const diagnostics = new Diagnostics();
  return { publication: readPublication(asBytes(files), diagnostics), diagnostics: diagnostics.all };
}

describe("a branch's files", () => {
  it("are one for each object, and a lock for each app and for the root", () => {
    const job = rendered(workload("Job", "migrate"));
    const web = rendered(service("web"), {
      after: [job],
      component: "kro.run/Graph/shop/web",
      node: "front",
    });
    const files = layOut({
      ...ordered([rendered(manifest("Namespace", "shop")), job, web]),
      apps: ["web", "idle"],
    });
    expect([...files.keys()].sort()).toEqual([
      "idle/preapply.lock",
      "preapply.lock",
      "web/job.batch_shop_migrate.yaml",
      "web/namespace_shop.yaml",
      "web/preapply.lock",
      "web/service_shop_web.yaml",
    ]);
    expect(files.get("preapply.lock")).toBe(yaml`
      # Written by preapply, which owns the files listed here. Do not edit.
      format: 1
      apps:
        - idle
        - web
    `);
    expect(files.get("web/preapply.lock")).toContain(
      "  component: kro.run/Graph/shop/web\n  file: service_shop_web.yaml\n",
    );
  });

  it("have safe names that never collide, whatever the objects are called", () => {
    const part = fc.oneof(
      fc.constantFrom(
        "a",
        "A",
        "a_b",
        "a-b",
        "a.b",
        "a:b",
        "a/b",
        "../x",
        "Chart",
        "con",
        "é",
        "x".repeat(253),
        `${"x".repeat(252)}y`,
      ),
      fc.string({ minLength: 1, unit: "grapheme" }),
    );
    const identity = fc.tuple(
      fc.constantFrom("v1", "a/v1", "a.b/v1"),
      fc.constantFrom("Aux", "AB", "Ab", "Kustomization"),
      fc.oneof(fc.constant(""), fc.constantFrom("a", "a_b", "A")),
      part,
    );
    const property = fc.property(
      fc.uniqueArray(identity, { selector: (parts) => parts.join("\0"), maxLength: 40, size: "max" }),
      (identities) => {
        const objects = identities.map(([apiVersion, kind, namespace, name]) =>
          rendered({ apiVersion, kind, metadata: { name, namespace } }),
        );
        const { publication } = read(layOut({ ...ordered(objects), apps: ["web"] }));
        const paths = publication.objects.map(({ file }) => file);
        expect(new Set(paths).size).toBe(identities.length);
        for (const path of paths)
          expect(path).toMatch(/^web\/(?!aux\.|kustomization\.yaml)[a-z0-9][a-z0-9._~-]{0,160}\.yaml$/);
        for (const object of publication.objects)
          expect(object.manifest().get("metadata").get("name")).toBe(object.address.name);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it("keep a SOPS file whole, byte for byte", () => {
    const secrets = [manifest("Secret", "b"), manifest("Secret", "a")];
    const encryptedFile = {
      path: "s.yaml",
      bytes: Buffer.from(secrets.map((one) => JSON.stringify(one)).join("\r\n---\r\n")),
    };
    const files = layOut(ordered(secrets.map((one) => rendered(one, { form: "encrypted", encryptedFile }))));
    expect([...files].filter(([path]) => path.endsWith(".yaml"))).toEqual([
      ["web/secret_shop_a.yaml", encryptedFile.bytes],
    ]);
    expect(
      read(files).publication.objects.map((object) => object.manifest().get("metadata").get("name")),
    ).toEqual(["a", "b"]);
  });

  it("give the cluster distinct names of at most 63 characters", () => {
    const long = "a".repeat(70);
    const names = [
      ["prod-eu", "web"],
      ["prod", "eu-web"],
      ["prod", "eu.web"],
      ["prod.eu", "web"],
      ["prod", "Eu Web"],
      ["prod", long],
      ["prod", `${long}b`],
    ].map((parts) => followerName(...parts));
    expect(new Set(names).size).toBe(names.length);
    for (const name of names) expect(name).toMatch(/^[a-z0-9][a-z0-9.-]{0,61}[a-z0-9]$/);
  });
});

describe("reading a publication", () => {
  const annotations = { "argocd.argoproj.io/sync-options": "Force=true", note: "mine" };
  const job = rendered(workload("Job", "migrate", { annotations: { "argocd.argoproj.io/sync-wave": "3" } }));
  const objects = [
    job,
    rendered(service("web"), { after: [job], node: "front" }),
    rendered(manifest("Secret", "theirs", { annotations }), { form: "partial" }),
  ];
  const records = new Map([["operations", new Map([["on", [9007199254740993n, "1.10"]]])]]);
  const files = layOut({ ...ordered(objects), records });

  it("gives back what the authors wrote, their own waves and options included", () => {
    const { publication } = read(files);
    for (const { address, manifest, form, node } of objects) {
      const published = publication.objects.find((one) => one.address.kind === address.kind);
      expect(published).toMatchObject({ app: "web", address, form, node });
      expect(published.manifest()).toEqual(manifest);
    }
    expect(publication.records).toEqual(records);
    expect(publication.files).toEqual(new Set(files.keys()));
  });

  it("parses an unchanged file once if it is given a memo, and each time if not", () => {
    const bytes = asBytes(files);
    const manifestWith = (memo?: Memo) =>
      readPublication(bytes, new Diagnostics(), memo).objects[0].manifest();
    const memo = new Memo();
    expect(manifestWith(memo)).toBe(manifestWith(memo));
    expect(manifestWith()).not.toBe(manifestWith());
  });

  it("has no manifest for a file that is gone, broken or holds another object", () => {
    const edited = new Map(files)
      .set("web/service_shop_web.yaml", "{")
      .set("web/secret_shop_theirs.yaml", JSON.stringify(manifest("Secret", "other")));
    edited.delete("web/job.batch_shop_migrate.yaml");
    expect(read(edited).publication.objects.map((object) => object.manifest())).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  it.each([
    ["preapply.lock", "format: 1", "format: 2", "lock-too-new"],
    ["web/preapply.lock", "format: 1", "format: 2", "lock-too-new"],
    ["preapply.lock", "format: 1", "<<<<<<< HEAD", "invalid-lock"],
    ["preapply.lock", "- web", "- ../web", "invalid-lock"],
    ["preapply.lock", "- web", "- .git", "invalid-lock"],
    ["preapply.lock", "- web", "- lost", "invalid-lock"],
    ["preapply.lock", "apps:", "files: [_flux/../../x.yaml]\napps:", "invalid-lock"],
    ["preapply.lock", "apps:", "files: [.github/workflows/ci.yaml]\napps:", "invalid-lock"],
    ["web/preapply.lock", "service_shop_web.yaml", "../../x.yaml", "invalid-lock"],
    ["web/preapply.lock", "service_shop_web.yaml", "/x.yaml", "invalid-lock"],
    ["web/preapply.lock", "service_shop_web.yaml", String.raw`a\..\..\x.yaml`, "invalid-lock"],
    ["web/preapply.lock", "form: partial", "form: other", "invalid-lock"],
  ])("refuses %s with %s changed to %j", (path, before, after, code) => {
    const edited = new Map(files).set(path, files.get(path).replace(before, after));
    expect(read(edited)).toMatchObject({
      publication: undefined,
      diagnostics: [{ severity: "error", code }],
    });
  });
});

describe("updating a branch", () => {
  const next = layOutFolders(ordered([rendered(service("web"))]));
  const text = (plain) => JSON.stringify(plain);

  function update(files, adopt = false) {
    const existing = asBytes(files);
    const diagnostics = new Diagnostics();
    const plan = planUpdate(
      { existing, previous: readPublication(existing, diagnostics), next, adopt },
      diagnostics,
    );
    return { remove: plan?.remove, codes: diagnostics.all.map(({ code }) => code) };
  }

  it("removes our stale files, and leaves all others", () => {
    const before = layOut(
      ordered([rendered(service("web")), rendered(service("old"), { app: "old" })], { ordering: "flux" }),
    );
    expect(
      update([...before, ["old/theirs.yaml", text(service("theirs"))], ["README.md", ""]]).remove,
    ).toEqual([
      "_flux/kustomization.yaml",
      "_flux/old.flux.yaml",
      "_flux/web.flux.yaml",
      "old/kustomization.yaml",
      "old/preapply.lock",
      "old/service_shop_old.yaml",
      "web/kustomization.yaml",
    ]);
  });

  it("accepts a branch that has files but no manifests", () => {
    const files = [
      ["README.md", ""],
      ["renovate.json", "{}"],
      [".github/workflows/ci.yaml", text(service("a"))],
    ];
    expect(update(files)).toEqual({ remove: [], codes: [] });
  });

  it("refuses manifests without a lock, and on adoption removes only those that ours replace", () => {
    const files = [
      ["web/service.yaml", text(service("web"))],
      ["web/other.yaml", text(service("other"))],
    ];
    expect(update(files)).toEqual({ remove: undefined, codes: ["branch-not-ours"] });
    expect(update(files, true)).toEqual({ remove: ["web/service.yaml"], codes: ["unowned-manifests"] });
  });

  it.each([
    ["web/service_shop_web.yaml", []],
    ["web", ["web"]],
    ["web/preapply.lock/inside", ["web/preapply.lock/inside"]],
  ])("does not write over someone else's %s unless told to", (path, remove) => {
    const files = [...layOut(ordered([])), [path, "theirs"]];
    expect(update(files)).toEqual({ remove: undefined, codes: ["file-not-ours"] });
    expect(update(files, true)).toEqual({ remove, codes: [] });
  });
});
