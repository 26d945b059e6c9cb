import { type Event, YAMLException } from "js-yaml";
import { Diagnostics, hasErrors } from "../model/diagnostic.ts";
import { DEFAULT_LIMITS, type Limits } from "../model/limits.ts";
import type { InputFile, SourceDocument, SourceFile, SyntaxNode } from "../model/source.ts";
import type { Value } from "../model/value.ts";
import { type BuildOptions, buildDocuments } from "./build.ts";
import { readCommonYaml } from "./common.ts";
import { decodeFile } from "./decode.ts";
import { parseLeniently } from "./events.ts";
import { syntaxError } from "./syntax-error.ts";
import { SYNTAX_TREE, VALUE_TREE } from "./trees.ts";

export interface ReadOptions {
  readonly limits?: Limits;
  /** For files that Kubernetes never reads: a key such as `on` or `010` stays as written. */
  readonly keysAsText?: boolean;
}

/** Reads a YAML or JSON file as kubectl would. Empty documents are left out, and a file with errors has none. */
export function readYamlFile(
  input: InputFile,
  diagnostics: Diagnostics,
  options: ReadOptions = {},
): SourceDocument[] {
  const file = decodeFile(input, diagnostics);
  return file ? readYaml(file, diagnostics, options) : [];
}

export function readYaml(
  file: SourceFile,
  diagnostics: Diagnostics,
  { limits = DEFAULT_LIMITS, keysAsText = false }: ReadOptions = {},
): SourceDocument[] {
  const options = { file, limits, keysAsText };
  const values = readCommonYaml(options) ?? readAnyYaml(options, diagnostics);
  let trees: SyntaxNode[] | undefined;
  return values.map((value, index) => ({
    file,
    value,
    syntax() {
      trees ??= readSyntax(options);
      return trees[index] as SyntaxNode;
    },
  }));
}

/** What `readCommonYaml` leaves, and what it must agree with. */
export function readAnyYaml(options: BuildOptions, diagnostics: Diagnostics): Value[] {
  const found = new Diagnostics();
  const values = buildDocuments(parse(options, found), VALUE_TREE, options, found);
  diagnostics.addAll(found.all);
  return hasErrors(found.all) ? [] : values.filter((value) => value !== null);
}

function readSyntax(options: BuildOptions): SyntaxNode[] {
  const reportedAlready = new Diagnostics();
  const trees = buildDocuments(parse(options, reportedAlready), SYNTAX_TREE, options, reportedAlready);
  return trees.filter((tree) => tree.type !== "scalar" || tree.value !== null);
}

function parse({ file, limits }: BuildOptions, diagnostics: Diagnostics): Event[] {
  try {
    return parseLeniently(file.text, limits.yamlDepth);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    diagnostics.error(syntaxError(file, error, limits));
    return [];
  }
}
