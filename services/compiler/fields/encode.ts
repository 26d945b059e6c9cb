import { Buffer } from "node:buffer";

const MARK = "\ufeff";

/** Encodes edited text as the file was encoded before, byte order mark included. */
export function encodeLike(original: Uint8Array, text: string): Uint8Array {
  const [first, second, third] = original;
  if (first === 0xff && second === 0xfe) return Buffer.from(MARK + text, "utf16le");
  if (first === 0xfe && second === 0xff) return Buffer.from(MARK + text, "utf16le").swap16();
  return Buffer.from(first === 0xef && second === 0xbb && third === 0xbf ? MARK + text : text);
}
