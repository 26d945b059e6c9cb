import type { IncomingMessage } from "node:http";

type Body = Buffer | "too-large" | "unreadable";

/** A body that is refused is dropped as it arrives. It is waited for, since a client may not listen until it has sent all. */
export function readBody(request: IncomingMessage, limit: number): Promise<Body> {
  const { "content-encoding": encoding, "content-length": declaredLength } = request.headers;
  let refusal: Exclude<Body, Buffer> | undefined;
  if (encoding && encoding.toLowerCase() !== "identity") refusal = "unreadable";
  else if (Number(declaredLength) > limit) refusal = "too-large";

  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let length = 0;
    request.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length > limit) refusal ??= "too-large";
      if (refusal) chunks.length = 0;
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(refusal ?? Buffer.concat(chunks)));
    request.on("error", () => resolve(refusal ?? "unreadable"));
  });
}
