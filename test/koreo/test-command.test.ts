import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { preapply } from "../support/cli.ts";
import { readFiles, temporaryFolder, writeFiles } from "../support/files.ts";
import {
  CONFIG_MAP,
  configStep,
  definition,
  ECHO,
  object,
  parent,
  resourceFunction,
  stream,
  workflow,
} from "./definitions.ts";

async function testIn(cwd: string, ...args: string[]) {
  const { status, stdout } = await preapply(["test", "--format", "json", ...args], { cwd });
  const output = JSON.parse(stdout);
  const cases = output.suites.flatMap((suite) => suite.cases);
  return { ...output, status, cases, statuses: cases.map((found) => found.status) };
}

function suite(logic: string, testCases: object[], fields = {}) {
  const [kind, name] = logic.split("/");
  return definition("FunctionTest", "suite", { functionRef: { kind, name }, ...fields, testCases });
}

const echoSuite = (...cases) => suite("ValueFunction/echo", cases, { inputs: { value: { a: 1 } } });
const runSuite = (...documents) => testIn(temporaryFolder({ "all.koreo": stream(...documents) }));
const returns = (value) => ({ expectReturn: { value } });
const OK = { expectOutcome: { ok: {} } };
const retry = (message, delay = 0) => ({ expectOutcome: { retry: { message, delay } } });
const configMap = (fields) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "web", namespace: "shop" },
  ...fields,
});

function runResourceSuite(spec, cases, currentResource?) {
  const cased = suite("ResourceFunction/subject", cases, {
    inputs: { name: "web", text: "one" },
    currentResource,
  });
  return runSuite(resourceFunction("subject", { resource: { data: { a: "=inputs.text" } }, ...spec }), cased);
}

describe("a FunctionTest", () => {
  it("carries merged inputs on, but not those of a variant or a skipped case", async () => {
    const output = await runSuite(
      ECHO,
      echoSuite(
        { inputOverrides: { value: { b: 2 } }, ...returns({ a: 1, b: 2 }) },
        { variant: true, inputOverrides: { value: { c: 3 } }, ...returns("wrong") },
        { skip: true, inputOverrides: { value: { d: 4 } }, ...OK },
        returns({ a: 1.0, b: 2 }),
      ),
    );
    expect(output.statuses).toEqual(["passed", "failed", "skipped", "passed"]);
    expect(output).toMatchObject({ status: 1, passed: 2, failed: 1, skipped: 1 });
    expect(output.cases[1].label).toBe("[variant] Test Case 2");
  });

  it("stops at a failing case, which it shows field by field", async () => {
    const { cases } = await runSuite(ECHO, echoSuite(returns({ a: true, b: [1] }), OK));
    expect(cases[0].differences).toEqual([
      { path: "value.a", expected: true, actual: 1 },
      { path: "value.b", expected: [1] },
    ]);
    expect(cases[1].status).toBe("skipped");
  });

  it("takes an object through create, drift, patch and rest", async () => {
    const { statuses } = await runResourceSuite(
      { create: { delay: 7, overlay: { data: { first: "yes" } } } },
      [
        { variant: true, ...retry("creating configmap:shop:WEB", 7) },
        { expectResource: configMap({ data: { a: "one", first: "yes" } }) },
        { overlayResource: { status: { seen: "=text" } }, ...OK },
        {
          variant: true,
          inputOverrides: { text: "two" },
          ...retry("Patching `ConfigMap:shop:web` due to 'data' -> 'a'", 30),
        },
        {
          inputOverrides: { text: "two" },
          expectResource: configMap({ data: { a: "two" }, status: { seen: "one" } }),
        },
        OK,
      ],
    );
    expect(statuses).toEqual(Array(6).fill("passed"));
  });

  const drifted = configMap({ data: { a: "other" } });

  it.each([
    [
      "recreate deletes",
      { update: { recreate: { delay: 3 } } },
      drifted,
      [{ expectDelete: true }, retry("Creating")],
    ],
    ["never leaves alone", { update: { never: {} } }, drifted, [OK, { expectDelete: false }]],
    ["deleteIfExists deletes", { apiConfig: { deleteIfExists: true } }, drifted, [retry("Deleting", 30), OK]],
    ["readonly waits", { apiConfig: { readonly: true } }, undefined, [retry("not found", 30)]],
    [
      "a missing template waits",
      { resource: undefined, resourceTemplateRef: { name: "x" } },
      undefined,
      [retry("ResourceTemplate:x not found", 30)],
    ],
    [
      "a missing overlay waits",
      { overlays: [{ overlayRef: { kind: "ValueFunction", name: "x" } }] },
      undefined,
      [retry("", 60)],
    ],
    [
      "an error fails",
      { locals: { a: "=1 / 0" } },
      undefined,
      [{ expectOutcome: { permFail: { message: "" } } }],
    ],
  ])("sees that %s", async (_name, spec, current, cases) => {
    expect(await runResourceSuite(spec, cases, current)).toMatchObject({ status: 0, passed: cases.length });
  });

  it.each([
    [
      "another outcome",
      { expectOutcome: { skip: { message: "" } } },
      "Expected skip, but the outcome is retry",
    ],
    ["another message", retry("Patching"), 'a message that holds "Patching"'],
    ["another delay", retry("", 31), "a delay of 31 seconds"],
    ["a delete", { expectDelete: true }, "Expected a delete"],
    ["a return value", returns(1), "Expected a return value"],
    ["an object that is not there", { overlayResource: { a: 1 }, ...OK }, "overlayResource needs an object"],
  ])("fails when it expects %s", async (_name, testCase, message) => {
    expect((await runResourceSuite({}, [testCase])).cases).toMatchObject([
      { status: "failed", message: expect.stringContaining(message) },
    ]);
  });

  it("cannot expect a resource from a pass that wrote nothing", async () => {
    const current = configMap({ data: { a: "one" } });
    expect((await runResourceSuite({}, [{ expectResource: current }], current)).statuses).toEqual(["failed"]);
  });

  it("compares a field that the server hides with what was last applied", async () => {
    const resource = { "x-koreo-compare-last-applied": ["data"], data: { a: "=inputs.text" } };
    const { statuses } = await runResourceSuite({ resource }, [
      retry("Creating"),
      { overlayResource: { data: { a: "masked" } }, ...OK },
      { inputOverrides: { text: "two" }, ...retry("Patching") },
    ]);
    expect(statuses).toEqual(["passed", "passed", "passed"]);
  });

  it("does not print a Secret's data", async () => {
    const spec = { apiConfig: { kind: "Secret" }, resource: { stringData: { key: '="hunter" + "-two"' } } };
    const expectResource = configMap({ kind: "Secret", stringData: { key: "x" } });
    const output = await runResourceSuite(spec, [{ expectResource }]);
    expect(output.cases[0].differences).toMatchObject([{ path: "stringData.key" }]);
    expect(JSON.stringify(output)).not.toContain("hunter-two");
  });

  it.each([
    ["no assertion", echoSuite({ label: "x" }), "koreo-invalid-definition"],
    ["two assertions", echoSuite({ ...OK, ...returns(1) }), "koreo-invalid-definition"],
    ["an empty assertion", echoSuite({ expectReturn: {} }), "koreo-invalid-definition"],
    ["a resource from a ValueFunction", echoSuite({ expectDelete: true }), "koreo-invalid-definition"],
    ["no such function", suite("ValueFunction/ecko", [OK]), "koreo-missing-definition"],
  ])("fails as a whole with %s", async (_name, text, code) => {
    expect(await runSuite(ECHO, text)).toMatchObject({
      status: 1,
      passed: 0,
      failed: 1,
      diagnostics: [{ code }],
    });
  });
});

describe("finding tests", () => {
  const passing = echoSuite(OK);
  const PROJECT =
    "version: 1\nlibrary: [lib]\napps: [apps/*]\nexclude: [scratch]\nenvironments: {a: {}, b: {}}\n";
  const project = {
    "preapply.yaml": PROJECT,
    "lib/echo.k": ECHO,
    "apps/web/a.koreo": passing,
    "checks/b.k.yaml": passing,
    "scratch/c.k": passing,
    "chart/Chart.yaml": "name: x\n",
    "chart/templates/x.yaml": "{{ koreo.dev/ }: [",
  };

  it.each([
    [[], ["apps/web/a.koreo", "checks/b.k.yaml"]],
    [["checks"], ["checks/b.k.yaml"]],
    [["scratch/c.k"], ["scratch/c.k"]],
  ])("in a project, with the paths %j", async (paths, files) => {
    const { status, suites } = await testIn(temporaryFolder(project), ...paths);
    expect([status, suites.map(({ file }) => file)]).toEqual([0, files]);
  });

  it("without a project, takes functions from beside a file or from --library", async () => {
    const folder = temporaryFolder({ "a/echo.k": ECHO, "a/suite.k": passing, "b/suite.k": passing });
    expect(await testIn(folder, "a/suite.k")).toMatchObject({ status: 0, passed: 1 });
    expect(await testIn(folder, "b")).toMatchObject({ status: 1, failed: 1 });
    expect(await testIn(folder, "b", "--library", "a")).toMatchObject({ status: 0, passed: 1 });
  });

  it("fails on a file of tests that cannot be read, in JUnit too", async () => {
    const cwd = temporaryFolder({ "a.k": stream(ECHO, passing), "b.k": `${passing}  : [` });
    expect(await testIn(cwd)).toMatchObject({ status: 1, passed: 1, diagnostics: [{ file: "b.k" }] });
    expect((await preapply(["test", "--format", "junit"], { cwd })).stdout).toContain('failures="1"');
  });

  it.each([
    ["absent", "There is no file or folder"],
    ["empty", "hold no FunctionTest"],
  ])("fails on the path %s", async (path, message) => {
    const output = await preapply(["test", path], { cwd: temporaryFolder({ "empty/a.k": ECHO }) });
    expect(output).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  });
});

describe("a golden test", () => {
  const graph = (text) =>
    object("kro.run/v1alpha1", "Graph", "web", {
      metadata: { annotations: { "field.knot8.io/text": "/spec/nodes/0/template/data/b" } },
      spec: { nodes: [{ id: "config", template: configMap({ data: { a: text, b: "x" } }) }] },
    });

  it("fails with a structural diff until --update records the render", async () => {
    const cwd = temporaryFolder({ "web/graph.yaml": graph("${string(1 + 1)}"), "web/expected.yaml": "" });
    expect((await testIn(cwd)).cases[0].differences).toMatchObject([{ actual: "ConfigMap shop/web" }]);
    expect(await testIn(cwd, "--update")).toMatchObject({ status: 0, passed: 1 });
    expect(readFiles(cwd)["web/expected.yaml"]).toBe(
      (await preapply(["render", "web/graph.yaml"], { cwd })).stdout,
    );
    for (const paths of [[], ["web"], ["web/expected.yaml"]]) {
      expect(await testIn(cwd, ...paths)).toMatchObject({ status: 0, passed: 1 });
    }
    expect(await testIn(join(cwd, "web"))).toMatchObject({ status: 0, passed: 1 });

    writeFiles(cwd, { "web/graph.yaml": graph("three") });
    expect((await testIn(cwd)).cases[0].differences).toEqual([
      { object: "ConfigMap shop/web", path: "data.a", expected: "2", actual: "three" },
    ]);
  });

  it("leaves expected.yaml alone when the render has errors, or only its layout differs", async () => {
    const expected = `# Checked in review.\n${JSON.stringify(configMap({ data: { b: "set", a: "one" } }))}\n`;
    const files = {
      ...{
        "good/graph.yaml": graph("one"),
        "good/values.yaml": "text: set\n",
        "good/expected.yaml": expected,
      },
      ...{ "bad/graph.yaml": graph("${1 +}"), "bad/expected.yaml": expected },
    };
    const cwd = temporaryFolder(files);
    const output = await testIn(cwd, "--update", "--ordering", "none");
    expect(output).toMatchObject({
      statuses: ["failed", "passed"],
      diagnostics: [{ file: "bad/graph.yaml" }],
    });
    expect(readFiles(cwd)).toEqual(files);
  });

  it("does not write through a link", async () => {
    const cwd = temporaryFolder({ "web/graph.yaml": graph("one"), "notes.txt": "mine" });
    symlinkSync("../notes.txt", join(cwd, "web/expected.yaml"));
    expect(await testIn(cwd, "--update")).toMatchObject({ status: 1 });
    expect(readFiles(cwd)["notes.txt"]).toBe("mine");
  });

  it("sees the project's library, and may have settings of its own", async () => {
    const inner = "version: 1\napps: [apps/*]\nordering: none\nenvironments: {only: {}}\n";
    const cwd = temporaryFolder({
      "preapply.yaml": "version: 1\nlibrary: [lib]\napps: [apps/*]\nenvironments: {prod: {}}\n",
      "lib/all.k": stream(CONFIG_MAP, workflow(configStep("web"))),
      "apps/web/parent.yaml": parent(),
      "tests/own/preapply.yaml": inner,
      "tests/own/apps/web/parent.yaml": parent(),
      "tests/own/expected.yaml": JSON.stringify(configMap({ data: { made: "yes" } })),
    });
    expect(await testIn(cwd)).toMatchObject({ status: 0, passed: 1 });
    expect(await testIn(cwd, "tests/own")).toMatchObject({ status: 0, passed: 1 });
  });
});

describe("the report", () => {
  const cwd = temporaryFolder({
    "a.k": stream(ECHO, echoSuite(OK, { label: 'a <b> & "c"\u001b[2J', ...returns({ a: 2 }) }, OK)),
  });

  it("as text", async () => {
    expect((await preapply(["test"], { cwd })).stdout).toMatchInlineSnapshot(`
      "FAIL suite (3 cases, a.k)
           failed: a <b> & "c"�[2J (a.k:24)
             The return value is not as expected.
             at value.a
               - expected: 2
               + actual:   1
           skipped: Test Case 3 (a.k:22)
             Not run: an earlier case failed.

      1 passed, 1 failed, 1 skipped
      "
    `);
  });

  it("as JUnit", async () => {
    expect((await preapply(["test", "--format", "junit"], { cwd })).stdout).toMatchInlineSnapshot(`
      "<?xml version="1.0" encoding="UTF-8"?>
      <testsuites name="preapply" tests="3" failures="1" errors="0" skipped="1">
        <testsuite name="suite" file="a.k" tests="3" failures="1" errors="0" skipped="1">
          <testcase name="Test Case 1" classname="suite" file="a.k" line="22"/>
          <testcase name="a &lt;b&gt; &amp; &quot;c&quot;�[2J" classname="suite" file="a.k" line="24">
            <failure message="The return value is not as expected.">The return value is not as expected.
      at value.a
        - expected: 2
        + actual:   1</failure>
          </testcase>
          <testcase name="Test Case 3" classname="suite" file="a.k" line="22">
            <skipped message="Not run: an earlier case failed."/>
          </testcase>
        </testsuite>
      </testsuites>
      "
    `);
  });
});

it.each([
  ["koreo", []],
  ["koreo/apps", [".."]],
  ["shop/apps", ["../../koreo/platform", "../../koreo/tests"]],
])("passes on examples/koreo, from examples/%s", async (folder, paths) => {
  const cwd = fileURLToPath(new URL(`../../examples/${folder}`, import.meta.url));
  expect(await testIn(cwd, ...paths)).toMatchObject({ status: 0, passed: 6, diagnostics: [] });
});

it("gives each golden test the library of its own project", async () => {
  const cwd = fileURLToPath(new URL("../../examples", import.meta.url));
  const { suites } = await testIn(cwd);
  expect(suites.find(({ name }) => name === "koreo/tests/small-team")).toMatchObject({ passed: 1 });
});

it("does not take the expected objects for sources when a golden folder is rendered", async () => {
  const configMap = (name) => object("v1", "ConfigMap", name);
  const cwd = temporaryFolder({ "case/in.yaml": configMap("new"), "case/expected.yaml": configMap("stale") });
  const { stdout } = await preapply(["render", "case", "--format", "json"], { cwd });
  expect(JSON.parse(stdout).objects).toMatchObject([{ metadata: { name: "new" } }]);
});
