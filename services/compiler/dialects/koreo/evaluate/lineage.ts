import type { Origin, Read } from "../../../model/origin.ts";
import { walkLineage } from "../../../secrecy/lineage.ts";
import { HIDDEN } from "../../../secrecy/redactor.ts";
import { isSecretKind, reachesData } from "../../../secrecy/secret-fields.ts";

/** Whether a value was computed from an object's status, which its controller goes on changing. */
export function readsStatus(origin: Origin): boolean {
  return readsAny(origin, ({ object, label, path: [first = "status"] }) => {
    return object !== undefined && !label.startsWith("parent") && first === "status";
  });
}

/** A computed value as a diagnostic may quote it. No search for a secret's text would find it once altered. */
export function unlessSecret(text: string, origin: Origin | undefined): string {
  const isSecret = ({ object, path }: Read): boolean =>
    isSecretKind(object?.apiVersion, object?.kind) && reachesData(path);
  return origin && readsAny(origin, isSecret) ? HIDDEN : text;
}

function readsAny(origin: Origin, matches: (read: Read) => boolean): boolean {
  let found = false;
  walkLineage(origin, [], ({ read }) => {
    found ||= read !== undefined && matches(read);
    return !found;
  });
  return found;
}
