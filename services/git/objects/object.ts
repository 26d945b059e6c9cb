import { createHash } from "node:crypto";

export interface GitObject {
  readonly id: string;
  /** `blob`, `tree`, `commit` or `tag`. */
  readonly type: string;
  readonly content: Buffer;
}

/** For a mirror, which is always a SHA-1 repository. */
export function newObject(type: string, content: Buffer): GitObject {
  return { id: objectId(type, content), type, content };
}

export function objectId(type: string, content: string | Uint8Array): string {
  return createHash("sha1").update(objectHeader(type, content)).update(content).digest("hex");
}

export function objectHeader(type: string, content: string | Uint8Array): string {
  return `${type} ${Buffer.byteLength(content)}\0`;
}
