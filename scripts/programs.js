import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const TOOLS_FOLDER = fileURLToPath(new URL("../.tools", import.meta.url));

/** The real programs that tests and benchmarks run, with the conda-forge package of each. */
export const PACKAGES = {
  "redis-server": "redis-server",
  gitea: "gitea",
  etcd: "etcd",
  "kube-apiserver": "kubernetes-server",
  kubectl: "kubernetes-client",
  helm: "kubernetes-helm",
  kustomize: "kustomize",
  flux: "flux",
  "docker-compose": "docker-compose",
};

/** A program's path: our own copy if one was installed, else the one on PATH. */
export function findProgram(name) {
  const installed = name in PACKAGES ? [join(TOOLS_FOLDER, PACKAGES[name], "bin")] : [];
  const folders = [...installed, ...(process.env.PATH ?? "").split(delimiter)];
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

/** Installs the programs that are missing, and gives the names of those that it could not. */
export function installPrograms(names = Object.keys(PACKAGES)) {
  const installer = ["micromamba", "mamba", "conda"].map(findProgram).find(Boolean);
  for (const name of names) {
    if (!installer || findProgram(name)) continue;
    console.error(`Installing ${name} from conda-forge into .tools/`);
    const prefix = join(TOOLS_FOLDER, PACKAGES[name]);
    const args = [
      "create",
      "--quiet",
      "--yes",
      "--prefix",
      prefix,
      "--override-channels",
      "-c",
      "conda-forge",
    ];
    spawnSync(installer, [...args, PACKAGES[name]], { stdio: ["ignore", "ignore", "inherit"] });
  }
  return names.filter((name) => !findProgram(name));
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
