import { stringify } from "yaml";
import { render } from "../support/cli.ts";

/** Builders for small Koreo sources. Each gives one YAML document. */
export function object(apiVersion: string, kind: string, name: string, fields = {}) {
  const { metadata, ...rest } = fields;
  return stringify(
    { apiVersion, kind, metadata: { name, ...metadata }, ...rest },
    { version: "1.1", lineWidth: 0 },
  );
}

export function definition(kind: string, name: string, spec: object) {
  return object("koreo.dev/v1beta1", kind, name, { spec });
}

export function valueFunction(name: string, spec: object) {
  return definition("ValueFunction", name, spec);
}

/** It manages the ConfigMap that `inputs.name` names, unless `apiConfig` says otherwise. */
export function resourceFunction(name: string, { apiConfig = {}, ...spec }) {
  return definition("ResourceFunction", name, {
    apiConfig: { apiVersion: "v1", kind: "ConfigMap", name: "=inputs.name", namespace: "shop", ...apiConfig },
    ...("resourceTemplateRef" in spec ? {} : { resource: {} }),
    ...spec,
  });
}

/** The Workflow that `parent` triggers. */
export function workflow(...steps: object[]) {
  return definition("Workflow", "main", {
    crdRef: { apiGroup: "example.com", version: "v1", kind: "App" },
    steps,
  });
}

export function parent(spec = {}, metadata = {}) {
  return object("example.com/v1", "App", "web", { metadata: { namespace: "shop", ...metadata }, spec });
}

/** `step("config", "ValueFunction/settings", { inputs })`. */
export function step(label: string, logic: string, fields = {}) {
  const [kind, name] = logic.split("/");
  return { label, ref: { kind, name }, ...fields };
}

export const ECHO = valueFunction("echo", { return: { value: "=inputs.value" } });
export const CONFIG_MAP = resourceFunction("config", {
  resource: { data: '=has(inputs.data) ? inputs.data : {"made": "yes"}' },
  return: { name: "=resource.metadata.name" },
});

export function configStep(label: string, data?: unknown, fields = {}) {
  return step(label, "ResourceFunction/config", { inputs: { name: label, data }, ...fields });
}

export function stream(...documents: string[]) {
  return documents.join("---\n");
}

/** Renders documents as one file, with no ordering unless a flag asks for it. */
export async function renderAll(documents: string[], ...flags: string[]) {
  const output = await render({ "app.koreo": stream(...documents) }, "--ordering", "none", ...flags);
  return {
    ...output,
    names: output.objects.map(({ metadata }) => metadata.name).sort(),
    codes: output.diagnostics.map(({ code }) => code).filter((code) => code.startsWith("koreo-")),
    report: output.components[0],
  };
}
