import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { preapply, renderIn } from "../support/cli.ts";
import { type Files, readFiles, temporaryFolder, yaml } from "../support/files.ts";
import { configMap, DEPLOYMENT, project, runIn } from "./support.ts";

const STAGING = "apps/web/values/staging.yaml";
const PROD = "apps/web/values/prod.yaml";

function webProject(files: Files = {}, settings = "") {
  return project({ "apps/web/web.yaml": DEPLOYMENT, ...files }, settings);
}

async function expectRefusal(files: Files, args: string[], message: string, status = 1) {
  const result = await runIn(files, args);

  expect(result.stderr).toContain(message);
  expect(result).toMatchObject({ status, stdout: "" });
  expect(result.files).toEqual(files);
}

describe("set", () => {
  it("creates the file that wins for the app, and the render follows", async () => {
    const files = webProject({ "values/staging.yaml": "tag: v1\n" });
    const result = await runIn(files, ["set", "--env", "staging", "web:tag=1.10", "web:replicas=3"]);

    expect(result.files).toEqual({ ...files, [STAGING]: 'tag: "1.10"\nreplicas: 3\n' });
    expect(result.stdout).toBe(`web:tag set in ${STAGING}\nweb:replicas set in ${STAGING}\n`);
    const { spec } = (await renderIn(result.cwd, "--env", "staging")).object("Deployment");
    expect([spec.replicas, spec.template.spec.containers[0].image]).toEqual([3, "web:1.10"]);
  });

  it.each([
    ["# top\ntag:   'v1' # by CI\n\n# end\n", "tag=v2", "# top\ntag:   'v2' # by CI\n\n# end\n"],
    ["\ufefflevel: a\r\n\r\n# end\r\n", "tag=v2", "\ufefflevel: a\r\ntag: v2\r\n\r\n# end\r\n"],
    ["# nothing yet", "tag=v2", "# nothing yet\ntag: v2\n"],
    ["---\n", "tag=v2", "---\ntag: v2\n"],
    ["tag: # later\nlevel: a\n", "tag=v2", "tag: v2 # later\nlevel: a\n"],
    ["level: |\n  a\n\n", "tag=v2", "level: |\n  a\ntag: v2\n\n"],
    ["args: [\n  a,\n ]", "tag=v2", "args: [\n  a,\n ]\ntag: v2\n"],
    ['{\n  "level": "a"\n}\n', "replicas=2", '{\n  "level": "a",\n  "replicas": 2\n}\n'],
    ["args: # mine\n- a\n- b\nlevel: a\n", "args=[c, 1.10]", "args: # mine\n  - c\n  - 1.10\nlevel: a\n"],
    ["tag: v1\n", "level=a\ntag: v9\n", "tag: v1\nlevel: |\n  a\n  tag: v9\n"],
    ["tag: v1\n", "level=[a]", "tag: v1\nlevel: '[a]'\n"],
    ['replicas: "2"\n', "replicas=3", 'replicas: "3"\n'],
    ["tag: 1.10\n", "tag=1.10", "tag: 1.10\n"],
  ])("edits %j with %j and keeps the rest", async (before, assignment, after) => {
    const result = await runIn(webProject({ [STAGING]: before }), [
      "set",
      "-e",
      "staging",
      `web:${assignment}`,
    ]);

    expect(result.stderr).toBe("");
    expect(result.files[STAGING]).toBe(after);
  });

  it.each([
    ["an unknown field", ["web:tag=v2", "web:replica=2"], 'Did you mean "replicas"?', 1],
    ["an unknown app", ["wed:tag=v2"], 'Did you mean "web"?', 1],
    ["a value that does not fit", ["web:tag=v2", "web:replicas=many"], "must be an integer", 1],
    ["a value that a stronger layer masks", ["web:tag=v2", "web:level=warn"], "set at preapply.yaml:6", 1],
    ["a missing app", ["tag=v2"], "is not APP:FIELD", 2],
    ["a missing value", ["web:tag"], 'no "="', 2],
  ])("writes nothing for %s", (_, assignments, message, status) =>
    expectRefusal(
      webProject({}, "set: { level: debug }"),
      ["set", "-e", "staging", ...assignments],
      message,
      status,
    ),
  );

  it.each([
    ["tag: &both v1\nlevel: *both\n", "another entry"],
    ["tag: [\n", "yaml-syntax"],
  ])("leaves %j alone", (values, message) =>
    expectRefusal(webProject({ [STAGING]: values }), ["set", "-e", "staging", "web:tag=v2"], message),
  );

  it("uses a shared file only if no other app or environment would change", async () => {
    const api = { "apps/api/api.yaml": configMap({ tag: "/data/tag" }, "tag: a") };
    const shared = webProject(api, 'values: ["values/{env}.yaml"]');
    const set = ["set", "-e", "staging"];

    await expectRefusal(shared, [...set, "web:tag=v2"], 'also set it for the app "api"');
    await expectRefusal(
      webProject({ "all.yaml": "" }, "values: [all.yaml]"),
      [...set, "web:tag=v2"],
      'environment "prod"',
    );
    await expectRefusal(webProject({}, "values: []"), [...set, "web:tag=v2"], "no values file");
    const both = await runIn(shared, [...set, "web:tag=v2", "api:tag=v2", "web:replicas=2"]);
    expect(both.files["values/staging.yaml"]).toBe("tag: v2\nreplicas: 2\n");
  });

  it("does not write through a link", async () => {
    const outside = temporaryFolder();
    const cwd = temporaryFolder(webProject());
    symlinkSync(outside, join(cwd, "apps/web/values"));

    expect(await preapply(["set", "-e", "staging", "web:tag=v2"], { cwd })).toMatchObject({ status: 1 });
    expect(readFiles(outside)).toEqual({});
  });

  it("mends a bad value, and is not stopped by an error elsewhere", async () => {
    const files = webProject({ [STAGING]: "replicas: many\n", "apps/api/api.yaml": "a: [" });
    const result = await runIn(files, ["set", "-e", "staging", "web:replicas=2"]);

    expect(result.files[STAGING]).toBe("replicas: 2\n");
    expect(result.stderr).toContain("errors from before this edit");
  });
});

describe("promote", () => {
  const promote = ["promote", "--from", "staging", "--to", "prod"];
  const files = {
    "values/staging.yaml": "level: debug\n",
    [STAGING]: "tag: 1.10\nargs: [--ratio, 0.50]\n",
    [PROD]: "replicas: 9 # sized for the sale\ntag: 1.9\n",
  };

  it("copies one field as it is spelled", async () => {
    const result = await runIn(webProject(files), [...promote, "web:tag"]);

    expect(result.files).toEqual(
      webProject({ ...files, [PROD]: "replicas: 9 # sized for the sale\ntag: 1.10\n" }),
    );
  });

  it("copies all of an app's own values, and none of the environment's", async () => {
    const result = await runIn(webProject(files, 'set: { surge: "{env}" }'), [...promote, "web"]);

    expect(result.files[PROD]).toBe(
      "replicas: 9 # sized for the sale\ntag: 1.10\nargs:\n  - --ratio\n  - 0.50\n",
    );
  });

  it("copies the manifest's value of a field that the source leaves alone", async () => {
    expect((await runIn(webProject(files), [...promote, "web:replicas"])).files[PROD]).toContain(
      "replicas: 1 #",
    );
  });

  it("writes nothing if the value is masked, missing or untested", async () => {
    const masked = webProject(files, "environments: { staging: {}, prod: { set: { tag: frozen } } }");

    await expectRefusal(masked, [...promote, "web"], "would mask");
    await expectRefusal(webProject(files), [...promote, "web:paused"], "no value");
    await expectRefusal(
      webProject({ [STAGING]: "replicas: many" }),
      [...promote, "web:tag"],
      "does not render",
    );
  });
});

describe("fields values --env", () => {
  const values = ["fields", "values", "--env", "prod"];

  it("prints each app's values, with the place that set each", async () => {
    const fields = { a: "/data/a", b: "/data/b", image: "/data/c/~(oci)/image", tag: "/data/c/~(oci)/tag" };
    const files = project({
      "apps/web/web.yaml": configMap(fields, "a: one\nb: two\nc: web:1"),
      "values/prod.yaml": "a: shared\ntag: 1.10\n",
      [PROD]: "a: |\n  mine\n",
    });

    expect((await runIn(files, values)).stdout).toBe(yaml`
      web:
        a: | # ${PROD}:2
          mine
        b: two # apps/web/web.yaml:12
        image: web # apps/web/web.yaml:13
        tag: "1.10" # values/prod.yaml:2
    `);
    expect((await runIn(files, [...values, "web:tag"])).stdout).toBe("1.10\n");
    expect((await runIn(files, [...values, "-k"])).stdout).toBe("web:a\nweb:b\nweb:image\nweb:tag\n");
  });

  it("hides what goes into a Secret, however it gets there", async () => {
    const files = project({
      "apps/web/web.yaml": yaml`
        apiVersion: v1
        kind: Secret
        metadata:
          name: direct
          annotations: { field.knot8.io/first: /data/word/~(base64) }
        data: { word: "" }
        ---
        apiVersion: kro.run/v1alpha1
        kind: Graph
        metadata:
          name: indirect
          annotations: { field.knot8.io/second: /spec/nodes/0/def/phrase, field.knot8.io/open: /spec/nodes/0/def/other }
        spec:
          nodes:
            - { id: inputs, def: { phrase: none, other: none } }
            - id: secret
              template:
                apiVersion: v1
                kind: Secret
                metadata: { name: made }
                stringData: { url: "db://app:\${inputs.phrase}@db" }
      `,
      [PROD]: "first: quince-tart\nsecond: medlar-jam\nopen: visible\n",
    });
    const { stdout } = await runIn(files, values);

    expect(stdout).toContain(`open: visible # ${PROD}:3`);
    expect(stdout).toMatch(/first: .*:1\n.*\n.*second: .*:2\n/);
    expect(stdout).not.toMatch(/quince|medlar/);
    await expectRefusal(files, [...values, "web:second"], "not printed");
  });
});
