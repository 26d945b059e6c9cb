import type { Review } from "./model.ts";

const LONGEST_DESCRIPTION = 140;

export interface ReviewStatus {
  readonly state: "success" | "failure";
  /** One line that fits a commit status. */
  readonly description: string;
}

export function reviewStatus(review: Review): ReviewStatus {
  const diagnostics = [...review.diagnostics, ...review.environments.flatMap((each) => each.diagnostics)];
  const error = diagnostics.find(({ severity }) => severity === "error");
  if (error) {
    const description = `${error.file}:${error.line}: ${error.message}`.slice(0, LONGEST_DESCRIPTION);
    return { state: "failure", description };
  }
  const changes = review.environments.flatMap((each) => each.changes);
  return { state: "success", description: `${changes.length} objects change` };
}
