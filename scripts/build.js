import { readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const { dependencies } = JSON.parse(readFileSync(`${root}package.json`, "utf8"));

// What a render loads is bundled, because finding and reading many small files is most of a cold start.
const BUNDLED = [
  "commander",
  "fastest-levenshtein",
  "toml-eslint-parser",
  "js-yaml",
  "picocolors",
  "picomatch",
  "re2js",
  "zod",
];

// The bundled CommonJS packages call `require`, which a module does not have.
const BANNER = `#!/usr/bin/env node
import { createRequire as createBundleRequire } from "node:module";
const require = createBundleRequire(import.meta.url);`;

rmSync(`${root}dist`, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { preapply: "cli/main.ts", "render-process": "worker/renderers/render-process.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  banner: { js: BANNER },
  logLevel: "warning",
});
