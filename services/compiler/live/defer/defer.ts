import type { Diagnostics } from "../../model/diagnostic.ts";
import type { CompileInput } from "../../model/input.ts";
import { placeIn } from "../../model/resource.ts";
import type { Library } from "../../world/library.ts";
import type { Holding } from "../hold.ts";
import type { Unfinished } from "../unfinished.ts";

export function defer(
  unfinished: readonly Unfinished[],
  _library: Library,
  _input: CompileInput,
  diagnostics: Diagnostics,
): Holding {
  for (const { draft } of unfinished) {
    diagnostics.error({
      code: "cannot-defer",
      message: '"live: defer" is not supported yet.',
      at: placeIn(draft, ["kind"]),
      hint: 'Use "live: hold".',
    });
  }
  return { replacements: new Map(), withheld: [] };
}
