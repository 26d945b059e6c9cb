import { type Library, overload } from "../profile.ts";
import { parseTimestamp } from "../values/time.ts";
import { isRequestUrl } from "../values/url.ts";
import { Opaque, Optional } from "../values/value.ts";

const FORMAT = "kubernetes.NamedFormat";

type Test = (text: string) => boolean;

class NamedFormat extends Opaque {
  readonly name: string;

  constructor(name: string) {
    super();
    this.name = name;
  }

  get typeName(): string {
    return FORMAT;
  }

  equals(other: Opaque): boolean {
    return other instanceof NamedFormat && other.name === this.name;
  }

  toSource(): string {
    return `format.${this.name}()`;
  }
}

/** Kubernetes' `format` library. A failed `validate` gives our own wording, not the API server's. */
export function namedFormatLibrary(): Library {
  const tests = formatTests();
  const overloads = [
    ...[...tests.keys()].map((name) =>
      overload(`format.${name}() -> ${FORMAT}`, () => new NamedFormat(name)),
    ),
    overload(`format.named(string) -> optional<${FORMAT}>`, (name: string) =>
      tests.has(name) ? new Optional(new NamedFormat(name)) : Optional.NONE,
    ),
    overload(`${FORMAT}#validate(string) -> optional<list<string>>`, ({ name }: NamedFormat, text: string) =>
      tests.get(name)?.(text) ? Optional.NONE : new Optional([`must be a valid ${name}`]),
    ),
  ];
  return { overloads };
}

function formatTests(): Map<string, Test> {
  const dns1035Label: Test = (text) => isLabel(text) && /^[a-z]/.test(text);
  return new Map<string, Test>([
    ["dns1123Label", isLabel],
    ["dns1123Subdomain", isSubdomain],
    ["dns1035Label", dns1035Label],
    ["dns1123LabelPrefix", asPrefix(isLabel)],
    ["dns1123SubdomainPrefix", asPrefix(isSubdomain)],
    ["dns1035LabelPrefix", asPrefix(dns1035Label)],
    ["qualifiedName", isQualifiedName],
    ["labelValue", (text) => text === "" || isNamePart(text)],
    ["uri", isRequestUrl],
    ["uuid", (text) => /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text)],
    ["byte", (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text)],
    ["date", (text) => parseTimestamp(`${text}T00:00:00Z`) !== undefined],
    ["datetime", (text) => parseTimestamp(text.toUpperCase()) !== undefined],
  ]);
}

/** A prefix may end in a dash, since more will follow it. */
function asPrefix(test: Test): Test {
  return (text) => test(text.replace(/.-$/, "a"));
}

const DNS_PART = /^[a-z\d](?:[a-z\d-]*[a-z\d])?$/;

function isLabel(text: string): boolean {
  return text.length <= 63 && DNS_PART.test(text);
}

function isSubdomain(text: string): boolean {
  return text.length <= 253 && text.split(".").every((part) => DNS_PART.test(part));
}

function isNamePart(text: string): boolean {
  return text.length <= 63 && /^[a-z\d](?:[\w.-]*[a-z\d])?$/i.test(text);
}

function isQualifiedName(text: string): boolean {
  const slash = text.indexOf("/");
  return isNamePart(text.slice(slash + 1)) && (slash < 0 || isSubdomain(text.slice(0, slash)));
}
