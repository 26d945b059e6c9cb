import { type EnvironmentSettings, SECRET_POLICIES } from "../../services/compiler/model/settings.ts";

/** A pull request may tighten the rules that it is judged by, but not loosen them. */
export function underPolicy(
  head: EnvironmentSettings,
  base: EnvironmentSettings | undefined,
): EnvironmentSettings {
  if (!base) return head;
  const isLooser = SECRET_POLICIES.indexOf(head.secrets) < SECRET_POLICIES.indexOf(base.secrets);
  const dropped = base.protect.filter((kind) => !head.protect.includes(kind));
  if (!isLooser && dropped.length === 0) return head;
  return { ...head, secrets: isLooser ? base.secrets : head.secrets, protect: [...head.protect, ...dropped] };
}
