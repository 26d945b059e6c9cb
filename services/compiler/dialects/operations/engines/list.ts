import type { EngineName } from "../names.ts";
import type { Engine } from "./engine.ts";
import { helm } from "./helm.ts";
import { helmHookJob } from "./hook-job.ts";
import { job } from "./job.ts";
import { velero } from "./velero.ts";
import { volsync } from "./volsync.ts";
import { workflow } from "./workflow.ts";

export const ENGINES: Readonly<Record<EngineName, Engine>> = {
  velero,
  workflow,
  job,
  helm,
  volsync,
  helmHookJob,
};
