import { fstatSync, writeSync } from "node:fs";

/**
 * The process's stdout or stderr. Node's own streams take several milliseconds to load, so a file or a
 * pipe is written to directly for as long as it takes all that it is given.
 */
export class StandardStream {
  readonly isTerminal: boolean;
  readonly #descriptor: number;
  readonly #open: () => NodeJS.WriteStream;
  #stream: NodeJS.WriteStream | undefined;

  constructor(descriptor: number, open: () => NodeJS.WriteStream) {
    this.#descriptor = descriptor;
    this.#open = open;
    this.isTerminal = fstatSync(descriptor).isCharacterDevice() && this.#useStream().isTTY === true;
  }

  write(data: string | Uint8Array): void {
    if (this.#stream) {
      this.#stream.write(data);
      return;
    }
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    let written = 0;
    try {
      while (written < bytes.length) written += writeSync(this.#descriptor, bytes, written);
    } catch {
      // The stream waits for a pipe that is full, and deals with any other fault as it always would.
      this.#useStream().write(bytes.subarray(written));
    }
  }

  #useStream(): NodeJS.WriteStream {
    this.#stream ??= this.#open().on("error", (error: NodeJS.ErrnoException) => {
      // A reader such as `head` may close the pipe early, which is no failure of ours.
      if (error.code !== "EPIPE") throw error;
    });
    return this.#stream;
  }
}
