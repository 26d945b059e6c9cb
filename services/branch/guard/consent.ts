import type { Render } from "../../compiler/index.ts";
import type { EnvironmentSettings, Identity, Publication } from "../../compiler/model/index.ts";

export const CONSENT_KEY = "Preapply-Allow-Delete";

/** A squash merge indents the lines of its commits, and puts a bullet before their subjects. */
const CONSENT_LINE = /^[ \t]*(?:[*-][ \t]+)?Preapply-Allow-Delete:(.*)$/gim;

/** What the `Preapply-Allow-Delete` lines of commit messages allow. A line may list several, with commas. */
export function parseConsents(messages: readonly string[]): string[] {
  const lines = messages.flatMap((message) => [...message.matchAll(CONSENT_LINE)]);
  const consents = lines.flatMap(([, list = ""]) => list.split(",")).map((consent) => consent.trim());
  return [...new Set(consents)].filter((consent) => consent !== "");
}

/** Whether a consent is this object's `Kind/name` or `Kind/namespace/name`. The kind may be `Kind.group`. */
export function namesObject(consent: string, { group, kind, namespace, name }: Identity): boolean {
  const [type = "", ...rest] = consent.split("/");
  const types = [kind, `${kind}.${group}`].map((spelling) => spelling.toLowerCase());
  return types.includes(type.toLowerCase()) && [name, `${namespace}/${name}`].includes(rest.join("/"));
}

/** Whether one of the consents names the app, or the object if there is one. */
export function allows(
  consents: readonly string[],
  { app, object }: { app: string; object?: Identity },
): boolean {
  return consents.some(
    (consent) => consent === "*" || consent === app || (object !== undefined && namesObject(consent, object)),
  );
}

/** The entries of the `allowDelete` setting that no publication has seen. */
export function unspentConsents(
  { allowDelete }: EnvironmentSettings,
  previous: Publication | undefined,
): string[] {
  return allowDelete
    .map(({ consent }) => consent)
    .filter((consent) => !previous?.spentConsents?.includes(consent));
}

/** The entries that are spent once this render is published. One for a held app waits until that is released. */
export function spentConsents({ environment, held }: Render, previous: Publication | undefined): string[] {
  const heldApps = held.map(({ app }) => app);
  const waiting = unspentConsents(environment, previous).filter(
    (consent) =>
      heldApps.includes(consent) ||
      previous?.objects.some(({ app, address }) => heldApps.includes(app) && namesObject(consent, address)),
  );
  return environment.allowDelete
    .map(({ consent }) => consent)
    .filter((consent) => !waiting.includes(consent));
}
