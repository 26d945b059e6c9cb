import { parseConsents, readHeldTrailers, readSourceTrailer, SOURCE_TRAILER } from "../branch/index.ts";
import type { Checkout } from "../git/index.ts";
import type { FetchedBranch } from "./fetched.ts";
import type { ProjectOptions } from "./project.ts";
import { consentsAdded } from "./releases/consents.ts";
import type { MergeTarget } from "./review.ts";

/** The commits that a change starts from. They differ if the environment is pinned. */
interface BaseCommits {
  readonly project: string;
  readonly source: string;
  /** What stands in for `source` after the change. It is another commit if the change moves the pin. */
  readonly nextSource: string;
}

/**
 * The deploy branch as the place where a change on top of `base` would be published. Undefined if the base has
 * neither the source commit that was last published nor the source branch's tip. It is then history, and how it
 * differs from the branch says nothing about a merge.
 */
export async function mergeTargetOf(
  checkout: Checkout,
  branch: FetchedBranch,
  base: BaseCommits,
  sourceBranch: string | undefined,
  gatedEnvironment: string | undefined,
): Promise<MergeTarget | undefined> {
  const { repository } = checkout;
  // Commits made by hand on top of ours have no such line.
  const ours = await repository.findCommitWith(SOURCE_TRAILER, branch.commit);
  if (!ours) return undefined;
  const named = readSourceTrailer(ours.message);
  // The base is known to exist, and is most often what was published.
  const published = named === base.source ? named : await repository.resolve(named ?? "");
  const follows = published !== undefined && (await repository.isAncestor(published, base.source));
  if (!follows) {
    // A hotfix on a pinned branch is published, and yet may never reach the source branch.
    const names = sourceBranch === undefined ? ["HEAD", "main", "master"] : [sourceBranch];
    const tip = await repository.resolve(...names.map((name) => `refs/remotes/origin/${name}`));
    if (!tip || !(await repository.isAncestor(tip, base.project))) return undefined;
  }

  const { messagesOf } = await import("../git/index.ts");
  // A publication counts the consent of every commit that a pin moves over.
  const advances = published !== undefined && (await repository.isAncestor(published, base.nextSource));
  const inMessages = advances ? parseConsents(await messagesOf(repository, base.nextSource, published)) : [];
  const inSettings =
    advances && gatedEnvironment
      ? await consentsAdded(checkout, gatedEnvironment, published, base.nextSource)
      : [];
  return {
    sourceCommit: published,
    branch: { files: branch.files, owner: branch.publication },
    contents: branch.publication,
    consents: [...inMessages, ...inSettings],
    held: readHeldTrailers(ours.message),
  };
}

/** With any of these options, a render is not what a publication would write. */
export function altersRender(options: ProjectOptions): boolean {
  const { config, overrides, library, observed, namespace, live, ordering, operations } = options;
  const others = [overrides, library, observed, namespace, live, ordering, operations];
  return config !== undefined || others.some((option) => option?.length);
}
