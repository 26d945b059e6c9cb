import { Buffer } from "node:buffer";
import { decodeUtf8, failure, type Overload, overload, type Result, residual } from "../../../cel/index.ts";
import { parseJson, toJson } from "./json.ts";
import { inKro } from "./translate.ts";

export function encodingOverloads(): Overload[] {
  return [
    overload("to_json(T) -> string", toJson),
    overload("from_json(string) -> dyn", parseJson),
    overload(
      "b64encode(string) -> string",
      (text: string) => Buffer.from(text).toString("base64"),
      inKro((text) => residual`base64.encode(bytes(${text}))`),
    ),
    overload(
      "b64decode(string) -> string",
      decodeBase64,
      inKro((text) => residual`string(base64.decode(${text}))`),
    ),
  ];
}

/** Characters outside the alphabet are skipped, but the padding must be there. */
function decodeBase64(text: string): Result {
  const [, digits = "", padding = ""] = /^([^=]*)(=*)/.exec(text.replace(/[^A-Za-z\d+/=]/g, "")) ?? [];
  const needed = (4 - (digits.length % 4)) % 4;
  if (needed === 3 || padding.length < needed) return failure("The text is not padded base64.");
  return decodeUtf8(Buffer.from(digits, "base64")) ?? failure("The decoded bytes are not valid UTF-8.");
}
