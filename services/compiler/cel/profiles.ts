import { bindingLibrary } from "./library/bindings.ts";
import { twoVariableLibrary } from "./library/comprehensions.ts";
import { optionalLibrary } from "./library/optionals.ts";
import { regexLibrary } from "./library/regex.ts";
import { standardLibrary } from "./library/standard.ts";
import { createProfile, type Library, type Profile } from "./profile.ts";

let kro: Profile | undefined;
let validation: Profile | undefined;

/** The CEL of kro's `${...}` expressions. */
export function kroProfile(): Profile {
  kro ??= createProfile({ libraries: [...kubernetesLibraries(), bindingLibrary()] });
  return kro;
}

/** The CEL of a CRD's `x-kubernetes-validations` rules. */
export function validationProfile(): Profile {
  validation ??= createProfile({ libraries: kubernetesLibraries() });
  return validation;
}

function kubernetesLibraries(): Library[] {
  return [standardLibrary(), optionalLibrary(), twoVariableLibrary(), regexLibrary()];
}
