import { installAndBuild, npm } from "./prepare.js";
import { installPrograms, PACKAGES } from "./programs.js";

installAndBuild();
npm("run", "--silent", "lint");
npm("run", "--silent", "typecheck");

const missing = installPrograms();
npm("exec", "--", "vitest", "run", ...process.argv.slice(2));

if (missing.length > 0) {
  const packages = missing.map((name) => PACKAGES[name]).join(" ");
  console.error(`The suites that need ${missing.join(", ")} were skipped.`);
  console.error(
    `Put those programs on PATH, or install micromamba so that conda-forge can supply: ${packages}`,
  );
}
