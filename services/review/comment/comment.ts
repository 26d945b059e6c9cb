import { describeIdentity } from "../../compiler/model/identity.ts";
import type { Review } from "../model.ts";
import { reviewStatus } from "../status.ts";

/** The first line of every comment. */
export const COMMENT_MARKER = "<!-- preapply:review -->";

export interface CommentOptions {
  /** The address of a source line. */
  readonly sourceUrl?: (commit: string, file: string, line: number) => string;
  /** The page that shows the whole review. */
  readonly detailsUrl?: string;
}

export function formatComment(review: Review, _options: CommentOptions = {}): string {
  const lines = review.environments.flatMap(({ name, changes }) =>
    changes.map(
      ({ action, object }) => `    ${name}: ${action} ${describeIdentity({ ...object, group: "" })}`,
    ),
  );
  return [COMMENT_MARKER, `    ${reviewStatus(review).description}`, ...lines.slice(0, 200)].join("\n");
}
