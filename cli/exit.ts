/** Ends a command with a status other than 0. The message, if there is one, goes to stderr. */
export class Exit extends Error {
  readonly status: number;

  constructor(status: number, message = "") {
    super(message);
    this.status = status;
  }
}

/** A fault in the input, or an action that failed. Give no message if diagnostics have said it all. */
export function failure(message?: string): Exit {
  return new Exit(1, message);
}

export function usageError(message: string): Exit {
  return new Exit(2, message);
}
