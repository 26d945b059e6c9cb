import { startsWith } from "../model/path.ts";
import type { Resource } from "../model/resource.ts";
import type { Place, SourceDocument } from "../model/source.ts";
import { isList, isMap, type Path, type Value } from "../model/value.ts";
import { type Feed, type Findings, findingsOf, flagOf, textOf } from "./findings.ts";
import { type Step, walkLineage } from "./lineage.ts";
import { isCredentialName } from "./names.ts";
import type { Needle } from "./needles.ts";
import { PublicNames } from "./public-names.ts";
import { HIDDEN, hideLines, Redactor } from "./redactor.ts";
import { isSecretKind, reachesData, secretParts } from "./secret-fields.ts";

/** Cutting a shorter secret out of a text would leave gaps that spell it. */
const SHORTEST_CUT = 6;
const RECORDED_DEFAULTS = "knot8.io/original";

/**
 * Knows what is secret among some documents: Secret data, whatever feeds it, and whatever read either.
 * Origins decide first, and a search for the secrets' texts catches copies made by hand.
 */
export class Secrets {
  readonly #findings: readonly Findings[];
  readonly #publicNames: PublicNames;
  readonly #feeds = new Map<SourceDocument, Feed[]>();
  readonly #flags = new Map<string, Feed>();
  readonly #moreNeedles: readonly Needle[];
  #redactor: Redactor | undefined;

  constructor(resources: readonly Resource[], moreNeedles: readonly Needle[] = []) {
    this.#findings = [...new Set(resources.map(findingsOf))].filter((found) => found !== undefined);
    this.#publicNames = new PublicNames(resources);
    this.#moreNeedles = moreNeedles;
    for (const { feeds } of this.#findings) {
      for (const feed of feeds) this.#addFeed(feed);
    }
  }

  /** Any text, without the secrets that it spells or encodes. */
  redact(text: string): string {
    this.#redactor ??= new Redactor(
      [...this.#findings.flatMap(({ needles }) => needles), ...this.#moreNeedles],
      (plain) => this.#publicNames.has(plain),
    );
    return this.#redactor.redact(text);
  }

  /** The value of a resource's field as it may be shown. It is the same value if it holds no secret. */
  conceal(resource: Resource, path: Path, value: Value): Value {
    if (isList(value)) {
      const items = value.map((item, index) => this.conceal(resource, [...path, index], item));
      return items.every((item, index) => item === value[index]) ? value : items;
    }
    if (isMap(value)) {
      const entries = [...value].map(
        ([key, child]) => [this.redact(key), this.conceal(resource, [...path, key], child)] as const,
      );
      return entries.every(([key, child]) => value.get(key) === child) ? value : new Map(entries);
    }
    const text = textOf(value);
    if (text === undefined) return value;
    const shown = this.#concealText(resource, path, text);
    return shown === text ? value : shown;
  }

  /** Whether what is written at this place goes into a Secret. */
  isFeed(place: Place, written: Value | undefined): boolean {
    const feed = this.#feedAt(place);
    return feed !== undefined && (feed.isCredential || !this.#publicNames.has(textOf(written) ?? ""));
  }

  /** Whether the value at a step of some field's lineage is secret in itself. */
  isSecretStep(step: Step): boolean {
    return readsSecretData(step) || this.#feedOf(step) !== undefined;
  }

  /** The text of a step's expression, unless it spells part of a secret. */
  expressionOf(step: Step): string | undefined {
    const text = textOf(step.written) ?? step.trace?.detail;
    return text === undefined || this.#feedOf(step) ? undefined : this.redact(text);
  }

  #concealText(resource: Resource, path: Path, text: string): string {
    if (secretParts(resource.value).some((part) => startsWith(path, part))) return HIDDEN;
    if (isIdentityField(path)) return text;
    if (path.at(-1) === RECORDED_DEFAULTS) return this.redact(hideCredentialLines(text));

    const copied: string[] = [];
    let isOpaque = false;
    const isComplete = walkLineage(resource.origin, path, (step) => {
      const feed = this.#feedOf(step);
      if (!readsSecretData(step) && (!feed || (!feed.isCredential && this.#publicNames.has(text))))
        return true;
      const secret = feed && step.isVerbatim ? textOf(step.written) : undefined;
      if (secret && secret.length >= SHORTEST_CUT && text.includes(secret)) copied.push(secret);
      else isOpaque = true;
      return false;
    });
    if (isOpaque || !isComplete) return HIDDEN;
    const longestFirst = copied.sort((left, right) => right.length - left.length);
    return this.redact(longestFirst.reduce((rest, secret) => rest.replaceAll(secret, hideLines), text));
  }

  #feedOf(step: Step): Feed | undefined {
    const flag = flagOf(step);
    if (flag !== undefined) return this.#flags.get(flag);
    const place = step.trace?.place;
    return place && this.isFeed(place, step.written) ? this.#feedAt(place) : undefined;
  }

  #feedAt({ document, path }: Place): Feed | undefined {
    const here = this.#feeds.get(document)?.filter(({ place }) => startsWith(path, place.path));
    return here?.find((feed) => feed.isCredential) ?? here?.[0];
  }

  #addFeed(feed: Feed): void {
    if (feed.flag !== undefined) {
      this.#flags.set(feed.flag, feed);
      return;
    }
    // Every instance of a definition feeds its Secret from the same places.
    const known = this.#feedAt(feed.place);
    if (known && (known.isCredential || !feed.isCredential)) return;
    const others = this.#feeds.get(feed.place.document);
    if (others) others.push(feed);
    else this.#feeds.set(feed.place.document, [feed]);
  }
}

function readsSecretData({ read }: Step): boolean {
  return (
    read !== undefined && isSecretKind(read.object?.apiVersion, read.object?.kind) && reachesData(read.path)
  );
}

function isIdentityField(path: Path): boolean {
  if (path.length === 1) return path[0] === "apiVersion" || path[0] === "kind";
  return path.length === 2 && path[0] === "metadata" && (path[1] === "name" || path[1] === "namespace");
}

function hideCredentialLines(text: string): string {
  return text.replace(/^([^:\n]+):.+$/gm, (line, name) =>
    isCredentialName(name) ? `${name}: ${HIDDEN}` : line,
  );
}
