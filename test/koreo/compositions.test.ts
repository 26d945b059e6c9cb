import { describe, expect, it } from "vitest";
import {
  CONFIG_MAP,
  configStep,
  definition,
  ECHO,
  object,
  parent,
  renderAll,
  resourceFunction,
  step,
  valueFunction,
  workflow,
} from "./definitions.ts";

const SETTINGS = valueFunction("settings.v1", { return: { title: "=inputs.metadata.name", tier: 2 } });
const settings = step("settings", "ValueFunction/settings.v1", { inputs: { metadata: "=parent.metadata" } });
const fromSettings = { title: "=steps.settings.title", tier: "=steps.settings.tier" };

const SUMMARY = valueFunction("summary.v1", {
  return: { page: { heading: '=inputs.title + "!"' }, extras: { links: [] }, plan: "=string(inputs.tier)" },
});
const summary = step("summary", "ValueFunction/summary.v1", {
  inputs: fromSettings,
  state: { site: { heading: "=value.page.heading", links: "=value.extras.links" } },
});

const MIRROR = resourceFunction("mirror.v1", {
  preconditions: [{ assert: "=!inputs.switches.off", skip: { message: "Switched off" } }],
  apiConfig: { name: '=inputs.name + "-" + inputs.zone' },
});
const mirrors = step("mirrors", "ResourceFunction/mirror.v1", {
  forEach: { itemIn: '=["east", "north", "west"]', inputKey: "zone" },
  inputs: { name: "mirror", switches: { off: false } },
});
const MIRRORS = ["mirror-east", "mirror-north", "mirror-west"];

function numberedCases(kind, prefix) {
  return ["1", "2", "3"].map((number) => ({ case: number, kind, name: `${prefix}-${number}.v1` }));
}

function priceList(name, price) {
  return object("v1", "ConfigMap", name, { metadata: { namespace: "shop" }, data: { price } });
}

function reader(name, target, fields = {}) {
  const apiConfig = { name: target, readonly: true };
  return resourceFunction(name, { apiConfig, return: { price: "=resource.data.price" }, ...fields });
}

it("hands a sub-workflow the results of an earlier step", async () => {
  const child = definition("Workflow", "child.v1", {
    steps: [
      step("double", "ValueFunction/echo", {
        inputs: { value: "=parent.title + string(parent.tier * 2)" },
        state: { text: "=value.value" },
      }),
    ],
  });
  const call = step("child", "Workflow/child.v1", { inputs: fromSettings, state: { child: "=value" } });
  const { report, errors } = await renderAll([workflow(settings, call), child, SETTINGS, ECHO, parent()]);
  expect(errors).toEqual([]);
  expect(report.state).toEqual({ child: { text: "web4" } });
});

it("picks a ValueFunction by the step's own input, beside a step that names one", async () => {
  const cases = numberedCases("ValueFunction", "plan");
  const inputs = { plan: "=steps.summary.plan" };
  const { report, errors } = await renderAll([
    workflow(
      settings,
      summary,
      step("fixed", "ValueFunction/plan-1.v1", { inputs, state: { fixed: "=value.text" } }),
      {
        label: "picked",
        refSwitch: { switchOn: "=inputs.plan", cases },
        inputs,
        state: { picked: "=value.text" },
      },
    ),
    ...cases.map(({ name }) => valueFunction(name, { return: { text: `="${name} got " + inputs.plan` } })),
    SETTINGS,
    SUMMARY,
    parent(),
  ]);
  expect(errors).toEqual([]);
  expect(report.state).toMatchObject({ fixed: "plan-1.v1 got 2", picked: "plan-2.v1 got 2" });
});

describe("a Workflow with state, a switch of readers and a loop, and no crdRef", () => {
  const cases = numberedCases("ResourceFunction", "prices");
  const prices = {
    label: "prices",
    refSwitch: { switchOn: "=inputs.plan", cases },
    inputs: { plan: "=steps.summary.plan" },
  };
  const documents = [
    definition("Workflow", "site.v1", { steps: [settings, summary, prices, mirrors] }),
    ...cases.map(({ name, case: number }) => reader(name, `prices-${number}`)),
    priceList("prices-2", "ten"),
    SETTINGS,
    SUMMARY,
    MIRROR,
  ];

  it("runs for a parent that names it", async () => {
    const named = parent({}, { annotations: { "koreo.dev/workflow": "site.v1" } });
    const { names, report, errors } = await renderAll([...documents, named]);
    expect(errors).toEqual([]);
    expect(names).toEqual([...MIRRORS, "prices-2"]);
    expect(report.state).toEqual({ site: { heading: "web!", links: [] } });
    expect(report.managedResources.resources.prices).toMatchObject({ name: "prices-2", readonly: true });
  });

  it("does not run for any other", async () => {
    const { names, errors } = await renderAll([...documents, parent()]);
    expect(errors).toEqual([]);
    expect(names).toEqual(["prices-2", "web"]);
  });
});

it("passes nested inputs, with expressions among their literals, to a reader", async () => {
  const checked = reader("prices.v1", "=inputs.name", {
    preconditions: [{ assert: "=!inputs.switches.wait", retry: { message: "Asked to wait", delay: 5 } }],
    return: { text: '=inputs.site.title + string(inputs.site.tier) + " costs " + resource.data.price' },
  });
  const prices = step("prices", "ResourceFunction/prices.v1", {
    inputs: { name: "prices", switches: { wait: false }, site: fromSettings },
    state: { offer: "=value.text" },
  });
  const { names, report, errors } = await renderAll([
    workflow(settings, summary, prices, mirrors),
    checked,
    priceList("prices", "ten"),
    SETTINGS,
    SUMMARY,
    MIRROR,
    parent(),
  ]);
  expect(errors).toEqual([]);
  expect(names).toEqual([...MIRRORS, "prices"]);
  expect(report.state).toEqual({ site: { heading: "web!", links: [] }, offer: "web2 costs ten" });
});

it("lists what each form of step manages", async () => {
  const runtime = definition("Workflow", "runtime", {
    steps: [step("echo", "ValueFunction/echo", { inputs: { value: 1 } }), configStep("role")],
  });
  const each = (itemIn) => ({ forEach: { itemIn, inputKey: "name" } });
  const cases = [
    { case: "bundle", kind: "Workflow", name: "extra" },
    { case: "other", kind: "ResourceFunction", name: "config", default: true },
  ];
  const { report, errors } = await renderAll([
    workflow(
      settings,
      step("prices", "ResourceFunction/prices.v1"),
      { label: "parts", refSwitch: { switchOn: "=inputs.name", cases }, ...each('=["bucket", "bundle"]') },
      step("runtime", "Workflow/runtime"),
      step("triggers", "Workflow/runtime", each("=[]")),
      configStep("unwanted", undefined, { skipIf: "=true" }),
    ),
    runtime,
    definition("Workflow", "extra", { steps: [configStep("queue")] }),
    reader("prices.v1", "prices"),
    priceList("prices", "ten"),
    SETTINGS,
    ECHO,
    CONFIG_MAP,
    parent(),
  ]);
  const kind = { apiVersion: "v1", kind: "ConfigMap", plural: "configmaps", namespace: "shop" };
  const made = (name) => ({ ...kind, name, readonly: false, resourceFunction: "config" });
  expect(errors).toEqual([]);
  expect(report.managedResources).toEqual({
    workflow: "main",
    resources: {
      settings: null,
      prices: { ...kind, name: "prices", readonly: true, resourceFunction: "prices.v1" },
      parts: [made("bucket"), { workflow: "extra", resources: { queue: made("queue") } }],
      runtime: { workflow: "runtime", resources: { echo: null, role: made("role") } },
      triggers: null,
      unwanted: null,
    },
  });
});
