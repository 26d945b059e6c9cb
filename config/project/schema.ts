import * as z from "zod/mini";
import {
  LIVE_POLICIES,
  OPERATION_MODES,
  ORDERINGS,
  SECRET_POLICIES,
} from "../../services/compiler/model/settings.ts";

const text = z.string().check(z.minLength(1));
const texts = z.array(text);

const app = z.strictObject({
  name: z.optional(text),
  path: text,
  helm: z.optional(
    z.strictObject({
      release: z.optional(text),
      values: z.optional(texts),
      kubeVersion: z.optional(text),
      apiVersions: z.optional(texts),
    }),
  ),
});

const apps = z.array(z.union([text, app]));

const folderInProject = text.check(
  z.refine((path) => !/^\/|\\|(?:^|\/)\.\.(?:\/|$)/.test(path), "must be a folder inside the project"),
);

const label = text.check(z.refine((pair) => /^[^=]+=[^=]*$/.test(pair), "must be a label, as key=value"));

const operationSettings = z.strictObject({
  veleroNamespace: z.optional(text),
  csiDriver: z.optional(text),
  charts: z.optional(folderInProject),
  serviceAccounts: z.optional(texts),
  otherNamespaces: z.optional(texts),
  // The loader gives every scalar as text, while an editor that checks the file sees a boolean.
  production: z.optional(z.union([z.array(label), z.boolean(), z.enum(["true", "false"])])),
});

/** The settings that an environment may override. */
const overridable = {
  library: z.optional(texts),
  apps: z.optional(apps),
  exclude: z.optional(texts),
  values: z.optional(texts),
  set: z.optional(z.record(z.string(), z.unknown())),
  observed: z.optional(texts),
  namespace: z.optional(text),
  ordering: z.optional(z.enum(ORDERINGS)),
  live: z.optional(z.enum(LIVE_POLICIES)),
  deferServiceAccount: z.optional(text),
  operations: z.optional(z.enum(OPERATION_MODES)),
  operationSettings: z.optional(operationSettings),
  secrets: z.optional(z.enum(SECRET_POLICIES)),
  protect: z.optional(texts),
};

const environment = z.strictObject({
  ...overridable,
  branch: z.optional(text),
  pin: z.optional(text),
  extends: z.optional(text),
});

export const projectSchema = z.strictObject({
  version: z.literal(1),
  source: z.optional(text),
  ...overridable,
  apps,
  environments: z.record(z.string(), z.nullable(environment)),
  previews: z.optional(z.strictObject({ from: text, namespace: z.optional(text) })),
});

export type ProjectFile = z.infer<typeof projectSchema>;
export type EnvironmentEntry = z.infer<typeof environment>;
