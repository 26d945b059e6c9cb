import type * as z from "zod/mini";
import { Diagnostics } from "../services/compiler/model/diagnostic.ts";
import { readYaml } from "../services/compiler/yaml/read.ts";
import type { Variables } from "../services/git/git.ts";
import { parseSettings } from "./parse-settings.ts";
import { asWritten } from "./project/load.ts";
import { forgeSchema, limitsSchema, repositoriesSchema, serviceSchema } from "./service-schema.ts";

type Data = Record<string, unknown>;

interface Variable {
  readonly name: string;
  /** `forge` or `limits`, for a setting inside one. */
  readonly group: string | undefined;
  readonly key: string;
  readonly schema: z.ZodMiniType;
}

const GROUPS: Readonly<Record<string, Readonly<Record<string, z.ZodMiniType>>>> = {
  forge: forgeSchema.shape,
  limits: limitsSchema.shape,
};

/** One for each setting: `forge.apiUrl` has PREAPPLY_FORGE_API_URL. */
export function settingVariables(): Variable[] {
  return Object.entries(serviceSchema.shape).flatMap(([outer, schema]) => {
    const members = GROUPS[outer];
    if (!members) return [variable(undefined, outer, schema)];
    return Object.entries(members).map(([inner, member]) => variable(outer, inner, member));
  });
}

function variable(group: string | undefined, key: string, schema: z.ZodMiniType): Variable {
  const words = ["PREAPPLY", group, key.replace(/[A-Z]/g, "_$&")].filter(Boolean);
  return { name: words.join("_").toUpperCase(), group, key, schema };
}

/** The file's data, overridden by each variable that is set and sound. An empty one counts as not set. */
export function withVariables(file: unknown, variables: Variables, diagnostics: Diagnostics): unknown {
  if (!isData(file)) return file;
  const data = { ...file };
  for (const setting of settingVariables()) {
    const { name, group, key } = setting;
    const text = variables[name];
    const value = text ? readVariable(setting, text, diagnostics) : undefined;
    if (value === undefined) continue;
    if (group) data[group] = { ...(isData(data[group]) ? data[group] : {}), [key]: value };
    else data[key] = value;
  }
  return data;
}

function readVariable({ name, key, schema }: Variable, text: string, diagnostics: Diagnostics): unknown {
  if (key === "repositories") return readRepositories(name, text, diagnostics);
  const issue = schema.safeParse(text).error?.issues[0];
  if (!issue) return text;
  diagnostics.error({
    code: "invalid-service-setting",
    message: `${name} ${issue.message}.`,
    hint: "Correct it.",
  });
  return undefined;
}

/** The list is YAML or JSON, and its mistakes are reported as if the variable were a file. */
function readRepositories(name: string, text: string, diagnostics: Diagnostics): unknown {
  const found = new Diagnostics();
  const [document] = readYaml({ path: name, text }, found, { keysAsText: true });
  const data = document && asWritten(document.syntax());
  const isSound = document && parseSettings(repositoriesSchema, data, document, found);
  const reworded = found.all.map((each) => ({ ...each, message: each.message.replace("This file", name) }));
  diagnostics.addAll(reworded);
  return isSound ? data : undefined;
}

function isData(value: unknown): value is Data {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
