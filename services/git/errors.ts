/** git failed. The message holds what it printed, without credentials. */
export class GitError extends Error {
  override readonly name = "GitError";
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
}

export function withoutCredentials(text: string): string {
  return text.replace(/(\b[a-z][a-z+]*:\/\/)[^\s/]+@/gi, "$1");
}

export function megabytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toPrecision(3))} MiB`;
}
