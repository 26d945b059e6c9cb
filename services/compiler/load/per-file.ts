import type { Limits } from "../model/limits.ts";
import type { InputFile } from "../model/source.ts";

type Reader<Content> = (file: InputFile, limits: Limits) => Content;

/** A reader that gives the very same content for the same bytes, so that a warm worker parses only what changed. */
export function oncePerFile<Content>(read: Reader<Content>): Reader<Content> {
  const kept = new WeakMap<Uint8Array, Map<string, Content>>();
  return (file, limits) => {
    const versions = kept.get(file.bytes) ?? new Map<string, Content>();
    const key = `${limits.yamlDepth} ${limits.yamlAliasValues} ${file.path}`;
    const content = versions.get(key) ?? read(file, limits);
    kept.set(file.bytes, versions.set(key, content));
    return content;
  };
}
