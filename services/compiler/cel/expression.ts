import { type Analysis, analyze } from "./analysis.ts";
import { type Checked, checkTree, type Declarations } from "./check/checker.ts";
import { compileTree } from "./evaluate/compile.ts";
import { Context, type EvaluateOptions, type Evaluator, type Variables } from "./evaluate/context.ts";
import type { Profile } from "./profile.ts";
import type { Node } from "./syntax/ast.ts";
import { parseSource } from "./syntax/parser.ts";
import { CelError, guarded } from "./values/error.ts";
import type { Result } from "./values/value.ts";

/** A parsed expression. It holds no state between evaluations, so one serves every use of its source. */
export class Expression {
  readonly source: string;
  readonly root: Node;
  readonly #profile: Profile;
  #evaluator: Evaluator | undefined;
  #analysis: Analysis | undefined;

  constructor(source: string, root: Node, profile: Profile) {
    this.source = source;
    this.root = root;
    this.#profile = profile;
  }

  get analysis(): Analysis {
    this.#analysis ??= analyze(this.root);
    return this.#analysis;
  }

  check(declarations: Declarations): Checked {
    return checkTree(this.root, declarations, this.#profile);
  }

  evaluate(variables: Variables, options?: EvaluateOptions): Result {
    this.#evaluator ??= compileTree(this.root, this.#profile);
    const evaluator = this.#evaluator;
    const result = guarded(() => evaluator(new Context(this.#profile, variables, this.root, options)));
    return result instanceof CelError ? result.at(this.root) : result;
  }
}

/** A worker lives long and sees many repositories, so the cache starts again once it holds this much. */
const MOST_CACHED_CHARACTERS = 2_000_000;

interface Cache {
  readonly expressions: Map<string, Expression | CelError>;
  characters: number;
}

const caches = new WeakMap<Profile, Cache>();

/** Parses each distinct source once per profile. */
export function parse(source: string, profile: Profile): Expression | CelError {
  let cache = caches.get(profile);
  const cached = cache?.expressions.get(source);
  if (cached) return cached;

  if (!cache || cache.characters > MOST_CACHED_CHARACTERS) {
    cache = { expressions: new Map(), characters: 0 };
    caches.set(profile, cache);
  }
  const parsed = guarded(() => new Expression(source, parseSource(source, profile), profile));
  cache.expressions.set(source, parsed);
  cache.characters += source.length;
  return parsed;
}
