import { expect } from "vitest";
import { render } from "../support/cli.ts";
import { documents } from "../support/files.ts";

export function renderAll(...objects: object[]) {
  return render({ "app.yaml": documents(...objects) });
}

/** A render that must have no errors. */
export async function rendered(...objects: object[]) {
  const result = await renderAll(...objects);
  expect(result.errors).toEqual([]);
  return result;
}

export function graph(...nodes: object[]) {
  return {
    apiVersion: "kro.run/v1alpha1",
    kind: "Graph",
    metadata: { name: "demo", namespace: "shop" },
    spec: { nodes },
  };
}

export function definition(schema: object, ...resources: object[]) {
  const kind = schema.kind ?? "App";
  return {
    apiVersion: "kro.run/v1alpha1",
    kind: "ResourceGraphDefinition",
    metadata: { name: kind.toLowerCase() },
    spec: { schema: { apiVersion: "v1alpha1", kind, ...schema }, resources },
  };
}

export function instance(spec?: object, metadata: object = {}, kind = "App") {
  return {
    apiVersion: "kro.run/v1alpha1",
    kind,
    metadata: { name: "web", namespace: "shop", ...metadata },
    spec,
  };
}

export function configMap(name: unknown, data?: unknown, metadata: object = {}) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata }, data };
}

/** A template node for a ConfigMap that is named after it. */
export function configNode(id: string, data?: unknown, modifiers: object = {}) {
  return { id, ...modifiers, template: configMap(id.toLowerCase(), data) };
}

export function service(name: string, spec: object = {}, metadata: object = {}) {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, ...metadata },
    spec: { ports: [{ port: 80 }], ...spec },
  };
}

/** An object of a kind that has no schema, so that any value may stand in its `spec`. */
export function widget(name: string, spec?: unknown, metadata: object = {}) {
  return { apiVersion: "example.com/v1", kind: "Widget", metadata: { name, ...metadata }, spec };
}

export function refTo(kind: string, metadata: object, apiVersion = "v1") {
  return { apiVersion, kind, metadata };
}

export function names(result) {
  return result.objects.map(({ metadata }) => metadata.name);
}

export function codes(result) {
  return result.errors.map(({ code }) => code);
}

export function waveOf(object) {
  return Number(object.metadata.annotations?.["argocd.argoproj.io/sync-wave"] ?? 0);
}
