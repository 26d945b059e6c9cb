import type { ReportedDiagnostic, Severity } from "../compiler/model/diagnostic.ts";

/** git failed. The message holds what it printed, without credentials. */
export class GitError extends Error {
  override readonly name: string = "GitError";
}

/** The remote could not be reached or would not serve us. The local repository is not at fault. */
export class RemoteError extends GitError {
  override readonly name = "RemoteError";
}

interface Reason {
  readonly code: string;
  readonly message: string;
  readonly hint: string;
}

/** A limit or a rule forbids the work, so trying again cannot help. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly code: string;
  readonly hint: string;

  constructor({ code, message, hint }: Reason) {
    super(message);
    this.code = code;
    this.hint = hint;
  }

  get diagnostic(): ReportedDiagnostic {
    return unlocated("error", this);
  }
}

/** A diagnostic for which no file is at fault. */
export function unlocated(severity: Severity, { code, message, hint }: Reason): ReportedDiagnostic {
  return { severity, code, message, file: null, line: null, column: null, hint };
}

export function withoutCredentials(text: string): string {
  return text.replace(/(\b[a-z][a-z+]*:\/\/)[^\s/]+@/gi, "$1");
}

export function megabytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toPrecision(3))} MiB`;
}
