type SimpleKind =
  | "dyn"
  | "null"
  | "bool"
  | "int"
  | "uint"
  | "double"
  | "string"
  | "bytes"
  | "timestamp"
  | "duration"
  | "type";

/** A static type. `dyn` fits everything, which is what makes the checker gradual. */
export type Type =
  | { readonly kind: SimpleKind }
  | { readonly kind: "list"; readonly element: Type }
  | { readonly kind: "map"; readonly key: Type; readonly value: Type }
  | { readonly kind: "optional"; readonly value: Type }
  | StructType
  | { readonly kind: "opaque"; readonly name: string }
  /** The `T` of a signature. It never appears in an expression's type. */
  | { readonly kind: "parameter"; readonly name: string };

/** An object with declared fields. They are asked for one by one, so a type may be large or recursive. */
export interface StructType {
  readonly kind: "struct";
  readonly name: string;
  field(name: string): Type | undefined;
  fieldNames(): Iterable<string>;
}

export const Types: Readonly<Record<SimpleKind, Type>> = {
  dyn: { kind: "dyn" },
  null: { kind: "null" },
  bool: { kind: "bool" },
  int: { kind: "int" },
  uint: { kind: "uint" },
  double: { kind: "double" },
  string: { kind: "string" },
  bytes: { kind: "bytes" },
  timestamp: { kind: "timestamp" },
  duration: { kind: "duration" },
  type: { kind: "type" },
};

export function simpleType(name: string): Type | undefined {
  return Object.hasOwn(Types, name) ? Types[name as SimpleKind] : undefined;
}

export function listOf(element: Type): Type {
  return { kind: "list", element };
}

export function mapOf(key: Type, value: Type): Type {
  return { kind: "map", key, value };
}

export function optionalOf(value: Type): Type {
  return { kind: "optional", value };
}

export function structOf(name: string, fields: ReadonlyMap<string, Type>): StructType {
  return { kind: "struct", name, field: (field) => fields.get(field), fieldNames: () => fields.keys() };
}

const DEEPEST_SHOWN = 4;

export function formatType(type: Type, depth = 0): string {
  if (depth > DEEPEST_SHOWN) return "...";
  switch (type.kind) {
    case "list":
      return `list(${formatType(type.element, depth + 1)})`;
    case "map":
      return `map(${formatType(type.key, depth + 1)}, ${formatType(type.value, depth + 1)})`;
    case "optional":
      return `optional(${formatType(type.value, depth + 1)})`;
    case "struct":
      return "object";
    case "opaque":
    case "parameter":
      return type.name;
    default:
      return type.kind;
  }
}
