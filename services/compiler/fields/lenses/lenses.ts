import { openBase64 } from "./base64.ts";
import { openJsonnet } from "./jsonnet.ts";
import type { Lens } from "./lens.ts";
import { openOci } from "./oci.ts";
import { openLines, openRegexp } from "./regexp.ts";
import { openToml } from "./toml.ts";
import { openYaml, openYamlStream } from "./yaml.ts";

export const LENSES: ReadonlyMap<string, Lens> = new Map([
  ["yaml", openYaml],
  ["yamls", openYamlStream],
  ["toml", openToml],
  ["jsonnet", openJsonnet],
  ["base64", openBase64],
  ["regexp", openRegexp],
  ["line", openLines],
  ["oci", openOci],
  ["ociImageRef", openOci],
]);
