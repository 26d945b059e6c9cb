import type { Circumstances } from "../dialects/dialect.ts";
import type { Inventory } from "./inventory.ts";
import type { Entry, Outcome, Topic } from "./outcome.ts";

/** All that a source can learn of one round of one render. */
export interface Answers extends Pick<Inventory, "ask" | "isFinal"> {
  circumstances(): Circumstances;
}

export function currentAnswers(inventory: Inventory, circumstances: Circumstances): Answers {
  return {
    isFinal: inventory.isFinal,
    ask: (topic, key) => inventory.ask(topic, key),
    circumstances: () => circumstances,
  };
}

/**
 * Only the answers that a source got, for it to get again. Anything more would let a cached outcome keep
 * its whole render alive, and that render's outcomes every render before it.
 */
export class RecordedAnswers implements Answers {
  readonly isFinal: boolean;
  readonly #lookups: Outcome["lookups"];
  readonly #circumstances: Circumstances | undefined;
  #byQuestion: Map<string, readonly Entry[] | undefined> | undefined;

  constructor(given: Answers, { lookups, usesCircumstances }: Outcome) {
    this.isFinal = given.isFinal;
    this.#lookups = lookups;
    this.#circumstances = usesCircumstances ? given.circumstances() : undefined;
  }

  ask(topic: Topic, key: string): readonly Entry[] | undefined {
    this.#byQuestion ??= new Map(this.#lookups.map((asked) => [`${asked.topic} ${asked.key}`, asked.answer]));
    if (!this.#byQuestion.has(`${topic} ${key}`)) throw unrepeatable(key);
    return this.#byQuestion.get(`${topic} ${key}`);
  }

  circumstances(): Circumstances {
    if (!this.#circumstances) throw unrepeatable("its circumstances");
    return this.#circumstances;
  }
}

function unrepeatable(subject: string): Error {
  return new Error(`A source asked for ${subject} only after it had been expanded.`);
}
