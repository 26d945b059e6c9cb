import { yaml } from "../support/files.ts";
import { resourceOf, toJson } from "./support.ts";

/** A CRD's `spec` that uses every keyword we read. */
export const WIDGET_SPEC = toJson(
  resourceOf(yaml`
    type: object
    x-kubernetes-validations:
      - { rule: "!has(self.low) || self.low <= self.size", message: low exceeds size, fieldPath: .low }
      - { rule: "!has(self.max__dash__age) || self.max__dash__age < duration('1h')", messageExpression: "'too old for ' + self.mode" }
      - { rule: "self.size == oldSelf.size" }
      - { rule: "oldSelf.hasValue() || self.size != 7", optionalOldSelf: true }
    properties:
      size: { type: integer, default: 1, minimum: 0, exclusiveMinimum: true, maximum: 10 }
      low: { type: integer }
      small: { type: integer, format: int32 }
      ratio: { type: number, multipleOf: 0.25, x-kubernetes-validations: [{ rule: "self / 2.0 < 5.0" }] }
      mode: { type: string, enum: [fast, safe], default: safe }
      code: { type: string, minLength: 2, maxLength: 3, pattern: "^[^0-9]+$" }
      max-age: { type: string, format: duration }
      maybe: { type: string, nullable: true, default: some }
      port: { x-kubernetes-int-or-string: true, anyOf: [{ type: integer }, { type: string }] }
      free: { type: object, x-kubernetes-preserve-unknown-fields: true, properties: { closed: { type: object, properties: { a: { type: string } } } } }
      anything: { x-kubernetes-preserve-unknown-fields: true }
      embedded: { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
      tags: { type: array, x-kubernetes-list-type: set, minItems: 1, maxItems: 2, items: { type: string } }
      weights: { type: object, maxProperties: 1, additionalProperties: { type: integer, default: 5 } }
      guarded: { type: object, properties: { a: { type: integer } }, x-kubernetes-validations: [{ rule: "self.a > 0" }] }
      ports:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [port, protocol]
        items:
          type: object
          required: [port]
          properties: { port: { type: integer }, protocol: { type: string, default: TCP } }
      source:
        type: object
        properties: { git: { type: string }, oci: { type: string } }
        oneOf: [{ required: [git] }, { required: [oci] }]
        not: { properties: { git: { enum: [none] } }, required: [git] }
      formats:
        type: object
        properties:
          byte: { type: string, format: byte }
          date: { type: string, format: date }
          time: { type: string, format: date-time }
          uuid: { type: string, format: uuid }
          ipv4: { type: string, format: ipv4 }
          ipv6: { type: string, format: ipv6 }
          cidr: { type: string, format: cidr }
          uri: { type: string, format: uri }
          email: { type: string, format: email }
          duration: { type: string, format: duration }
          other: { type: string, format: quantity }
  `).value,
);

function each(field: string, values: unknown[]) {
  return values.map((value) => ({ [field]: value }));
}

function eachFormat(format: string, values: string[]) {
  return each("formats", each(format, values));
}

export const WIDGETS = [
  {},
  { colour: "red" },
  ...each("size", [0, 7, 10, 11, 2.5, "2", null]),
  ...each("low", [1, 2, null]),
  ...each("small", [2 ** 31 - 1, 2 ** 31]),
  ...each("ratio", [0.75, 0.3, 10, "1"]),
  ...each("mode", ["fast", "Fast", "", null]),
  ...each("code", ["a", "ab", "😀", "😀😀😀", "abcd", "a1", 12]),
  ...each("max-age", ["5m", "2h"]),
  ...each("maybe", [null, ""]),
  ...each("port", [80, "http", true, 1.5]),
  ...each("free", [{ any: { thing: null } }, { closed: { stray: 1 } }, []]),
  ...each("anything", [1, [null], { a: 1 }]),
  ...each("embedded", [
    { apiVersion: "v1", kind: "Thing", metadata: { name: "a" }, data: 1 },
    { apiVersion: "v1", kind: "Thing", metadata: { nmae: "a" } },
    { kind: "Thing" },
  ]),
  ...each("tags", [[], ["a"], ["a", "a"], ["a", "b", "c"], [null], "a"]),
  ...each("weights", [{ a: 1 }, { a: null }, { a: 1, b: 2 }, { a: "1" }]),
  ...each("guarded", [{ a: 1 }, { a: 0 }, {}]),
  ...each("ports", [
    [{ port: 1 }, { port: 1, protocol: "UDP" }],
    [{ port: 1 }, { port: 1, protocol: "TCP" }],
    [{}],
  ]),
  ...each("source", [{ git: "a" }, { git: "none" }, { git: "a", oci: "b" }, {}]),
  ...eachFormat("byte", ["aGk=", "aGk", "a b"]),
  ...eachFormat("date", ["2024-02-29", "2023-02-29", "2024-2-1"]),
  ...eachFormat("time", [
    "2024-02-29T01:02:03Z",
    "2024-02-29t01:02:03.5+01:00",
    "2024-02-29T01:02:03",
    "2024-02-29T24:00:00Z",
  ]),
  ...eachFormat("uuid", ["123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000", "123"]),
  ...eachFormat("ipv4", ["10.0.0.1", "010.0.0.1", "10.0.0.256", "::1", "::ffff:10.0.0.1"]),
  ...eachFormat("ipv6", ["::1", "2001:db8::1", "10.0.0.1", "host"]),
  ...eachFormat("cidr", ["10.0.0.0/8", "10.0.0.1/8", "10.0.0.0", "10.0.0.0/33", "2001:db8::/32"]),
  ...eachFormat("uri", ["https://example.com/a", "/a", "urn:a", "example.com", ""]),
  ...eachFormat("email", ["ops@example.com", "Ops <ops@example.com>", "ops"]),
  ...eachFormat("duration", ["90s", "0", "3 days", "1w", "soon", "5"]),
  ...eachFormat("other", ["anything"]),
];

export const APP_SIMPLE_SCHEMA = yaml`
  spec:
    name: string | required=true minLength=2 pattern="^[a-z]"
    replicas: integer | default=2 minimum=1 validation="self != 13" immutable=true
    cpu: float | default=0.5
    tier: string | enum="gold, silver" default=silver required=true
    debug: boolean | default=true
    extra: object
    ingress: { enabled: boolean | default=false, tls: { issuer: string | default=acme } }
    database: { host: string | required=true, port: integer | default=5432 }
    routes: '[]Route | listType=map listMapKey=path default=[{"path": "/"}]'
    named: map[string]Route
    zones: "[]string | uniqueItems=true maxItems=2"
  types:
    Route: { path: Path, weight: integer | default=100 }
    Path: string | required=true validation="self.startsWith('/')"
`;

export const APPS = [
  {},
  ...[
    {},
    { name: "a" },
    { name: "Web" },
    { name: null },
    { replcas: 1 },
    ...each("replicas", [0, 13, null, "2"]),
    ...each("cpu", [1, "1"]),
    ...each("tier", ["gold", "bronze"]),
    ...each("debug", [false, "true"]),
    ...each("extra", [{ a: [1, null] }, "text"]),
    ...each("ingress", [{ enabled: true }, { tls: null }, { tls: { issuer: "" } }]),
    ...each("database", [{}, { host: "db" }, null]),
    ...each("routes", [[], [{ path: "/a" }, { path: "/a" }], [{ path: "a" }], [{ weight: 1 }]]),
    ...each("named", [{ a: { path: "/" } }, { a: null }, { a: {} }]),
    ...each("zones", [
      ["a", "b"],
      ["a", "a"],
      ["a", "b", "c"],
    ]),
  ].map((spec) => ({ name: "web", ...spec })),
];
