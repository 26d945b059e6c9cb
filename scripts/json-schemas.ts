import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { projectSchema } from "../config/project/schema.ts";
import { serviceSchema } from "../config/service-schema.ts";

type JsonSchema = z.core.JSONSchema.JSONSchema;

const SETTINGS_FILES = [
  { file: "preapply.schema.json", title: "preapply.yaml", schema: projectSchema, page: "settings.md" },
  {
    file: "service.schema.json",
    title: "The settings of preapply serve",
    schema: serviceSchema,
    page: "service.md",
  },
];

/** The files of schemas/. Their descriptions come from the docs' tables, so that the two cannot drift apart. */
export function jsonSchemas(): Map<string, JsonSchema> {
  return new Map(
    SETTINGS_FILES.map(({ file, title, schema, page }) => {
      const meanings = meaningsIn(page);
      const generated = z.toJSONSchema(schema, {
        io: "input",
        target: "draft-7",
        override: ({ jsonSchema, path }) => adapt(jsonSchema, path, meanings),
      });
      return [file, { ...generated, title }];
    }),
  );
}

/** The last cell of each table row that starts with a setting's name. */
export function meaningsIn(page: string): Map<string, string> {
  const text = readFileSync(new URL(`../docs/${page}`, import.meta.url), "utf8");
  const rows = [...text.matchAll(/^\| `([\w.[\]]+)` *\|.*\| ([^|]+?) *\|$/gm)];
  return new Map(
    rows
      .toReversed()
      .map(([, name = "", meaning = ""]) => [name, meaning.replace(/\[(.*?)\]\(.*?\)/g, "$1")]),
  );
}

/** `properties.limits.properties.gitTime` is `limits.gitTime`. An environment's settings go by their own names. */
function settingName(path: readonly (string | number)[]): string | undefined {
  if (path.at(-2) !== "properties") return undefined;
  const names = path.flatMap((step, index) => {
    if (path[index - 1] === "properties") return [`.${step}`];
    return step === "items" ? ["[]"] : [];
  });
  return names.join("").replace(/^\.(?:environments\.)?/, "");
}

function adapt(
  schema: JsonSchema,
  path: readonly (string | number)[],
  meanings: ReadonlyMap<string, string>,
): void {
  // Every scalar is read as the text that was written, so `pin: 42` and `forks: true` are fine.
  const isFreeText = schema.type === "string" && !schema.enum && path.at(-1) !== "propertyNames";
  if (isFreeText) Object.assign(schema, { type: ["string", "number", "boolean"] });
  const description = meanings.get(settingName(path) ?? "");
  if (description) schema.description = description;
}
