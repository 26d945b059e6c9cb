import { describe, expect, it } from "vitest";
import { render } from "../support/cli.ts";
import { yaml } from "../support/files.ts";

/** Each error, with the source from its position to the end of the line. */
async function errorsOf(text: string) {
  const { errors } = await render({ "app.yaml": text });
  const lines = text.split("\n");
  return errors.map(({ line, column, message, hint }) => ({
    at: lines[line - 1].slice(column - 1),
    message,
    hint,
  }));
}

describe("a message", () => {
  it("points at the part of the expression at fault, for every mistake in one run", async () => {
    const errors = await errorsOf(yaml`
      apiVersion: kro.run/v1alpha1
      kind: Graph
      metadata: { name: demo }
      spec:
        nodes:
          - id: service
            template: { apiVersion: v1, kind: Service, metadata: { name: web }, spec: { ports: [{ port: 80 }] } }
          - id: script
            template:
              apiVersion: v1
              kind: ConfigMap
              metadata:
                name: "\${true ? \"a\" : service.metdata.name}"
              data:
                run.sh: |
                  cd \${HOME}
                  curl \${servce.metadata.name}:\${service.spec.ports[0].port}
                port.sh: echo \${PORT:-80}
    `);
    expect(errors).toMatchObject([
      { at: 'metdata.name}"', hint: 'Did you mean "metadata"?' },
      { at: "HOME}", hint: 'If this is meant as text, such as a shell variable, write ${"${HOME}"}.' },
      { at: "servce.metadata.name}:${service.spec.ports[0].port}", hint: 'Did you mean "service"?' },
      { at: "service.spec.ports[0].port}", hint: "Convert it with string()." },
      { at: ":-80}", hint: 'If this is meant as text, such as a shell variable, write ${"${PORT:-80}"}.' },
    ]);
  });

  it("names the instance and the first item that fails", async () => {
    const errors = await errorsOf(yaml`
      apiVersion: kro.run/v1alpha1
      kind: ResourceGraphDefinition
      metadata: { name: app }
      spec:
        schema:
          apiVersion: v1
          kind: App
          spec: { sizes: "map[string]string", regions: "[]string", tier: string }
        resources:
          - id: regional
            forEach: [{ region: "\${schema.spec.regions}" }]
            template:
              apiVersion: v1
              kind: ConfigMap
              metadata: { name: "\${region}" }
              data:
                size: \${schema.spec.sizes[region]}
                tier: tier-\${schema.spec.tier}
      ---
      apiVersion: kro.run/v1
      kind: App
      metadata: { name: web, namespace: shop }
      spec: { regions: [eu, us, ap], sizes: { eu: large } }
    `);
    expect(errors).toEqual([
      {
        at: expect.stringContaining("region]}"),
        message: 'There is no key "us". (In item 2 (region: us) of node "regional", in App shop/web.)',
        hint: expect.stringContaining("has()"),
      },
      {
        at: "tier}",
        message: expect.stringContaining(
          "The instance does not set spec.tier, and the field has no default.",
        ),
        hint: "Set it in the instance, give it a default in the definition's schema, or test for it with has(schema.spec.tier).",
      },
    ]);
  });

  it("spells out a cycle", async () => {
    const errors = await errorsOf(yaml`
      apiVersion: kro.run/v1alpha1
      kind: Graph
      metadata: { name: demo }
      spec:
        nodes:
          - { id: reader, def: { v: "\${a.v}" } }
          - { id: a, def: { v: "\${b.v}" } }
          - { id: b, def: { v: "\${c.v}" } }
          - { id: c, def: { v: "\${a.v}" } }
    `);
    expect(errors).toMatchObject([{ at: 'b.v}" } }', message: expect.stringContaining("a -> b -> c -> a") }]);
  });
});
