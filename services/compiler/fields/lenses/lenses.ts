import { openBase64 } from "./base64.ts";
import type { Lens } from "./lens.ts";
import { openOci } from "./oci.ts";
import { openLines, openRegexp } from "./regexp.ts";

export const LENSES: ReadonlyMap<string, Lens> = new Map([
  ["base64", openBase64],
  ["regexp", openRegexp],
  ["line", openLines],
  ["oci", openOci],
  ["ociImageRef", openOci],
]);
