import { type Account, ownerAndRepo } from "../../../services/forge/account.ts";
import { octokitFor } from "../../../services/forge/api.ts";
import { ForgeError } from "../../../services/forge/forge.ts";
import { OctokitForge } from "../../../services/forge/octokit-forge.ts";
import type { ForgeSettings } from "../../../services/forge/pages.ts";
import { type Finding, fail, ok } from "./finding.ts";

const PERMISSIONS = {
  app: "Give the App write access to Pull requests and Checks, and accept that on its installation.",
  github: "Give the token write access to Pull requests and Commit statuses of this repository.",
  gitea: "Give the token the scopes write:issue, write:repository and read:user, and its user write access.",
};

/** No comment and no commit has these ids. */
const NO_COMMENT = 0;
const NO_COMMIT = "0".repeat(40);

export async function checkForge(settings: ForgeSettings, account: Account, name: string): Promise<Finding> {
  const subject = `${name} forge`;
  try {
    const login = await account.login();
    // An App first asks for a token that may write, which GitHub refuses unless it has those permissions.
    await new OctokitForge(settings, account, name).openPullRequests();
    if (!account.isApp) await tryWrites(settings, account, name);
    return ok(
      subject,
      `${login} may read pull requests, comment and set ${account.isApp ? "checks" : "statuses"}.`,
    );
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return fail(subject, error.message, adviceFor(error, PERMISSIONS[account.isApp ? "app" : settings.type]));
  }
}

/** A token cannot list its permissions. But a forge checks them before it looks for what a write names. */
async function tryWrites({ apiUrl }: ForgeSettings, account: Account, name: string): Promise<void> {
  const { rest } = new (octokitFor(apiUrl))({ auth: await account.token(name, "api") });
  const repository = ownerAndRepo(name);
  const writes: (() => Promise<unknown>)[] = [
    () => rest.issues.updateComment({ ...repository, comment_id: NO_COMMENT, body: "preapply doctor" }),
    () => rest.repos.createCommitStatus({ ...repository, sha: NO_COMMIT, state: "success" }),
  ];
  for (const write of writes) {
    try {
      await account.gate(name).pass(write);
    } catch (error) {
      const isPermitted = error instanceof ForgeError && (error.status === 404 || error.status === 422);
      if (!isPermitted) throw error;
    }
  }
}

function adviceFor({ status, retryAfterMs }: ForgeError, permissions: string): string {
  if (retryAfterMs !== undefined) return "The rate limit is used up. Try again later.";
  if (status === undefined || status >= 500) return 'Check "forge.apiUrl", and that the forge is up.';
  if (status === 401) return "Check that the credentials are right, and have not expired.";
  if (status === 404) return `Check "forge.apiUrl" and the repository's name. ${permissions}`;
  return permissions;
}
