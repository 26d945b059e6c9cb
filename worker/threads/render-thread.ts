import { parentPort, workerData } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { Git } from "../../services/git/git.ts";
import { Repository } from "../../services/git/repository.ts";
import { localTasks } from "../tasks/local-tasks.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { Workspace } from "../tasks/workspace.ts";
import { type ReplyMessage, type TaskMessage, type ThreadSetup, toReply } from "./messages.ts";

const WARM_MIRRORS = 4;

const { limits, gitVariables, renderVariables } = workerData as ThreadSetup;

const tasksByMirror = new LRUCache<string, Tasks>({
  max: WARM_MIRRORS,
  memoMethod(folder) {
    const repository = new Repository(new Git(folder, gitVariables, { bare: true }), limits);
    return localTasks(new Workspace(repository, limits, renderVariables));
  },
});

async function answer({ mirror, task, request }: TaskMessage): Promise<ReplyMessage> {
  try {
    return { type: "result", result: await tasksByMirror.memo(mirror)[task](request as never) };
  } catch (error) {
    return toReply(error);
  }
}

parentPort?.on("message", async (message: TaskMessage) => parentPort?.postMessage(await answer(message)));
parentPort?.postMessage("ready");
