import type { Node } from "../graph.ts";
import type { Expression, Reference } from "../read/expression.ts";

/** Where one node names another. */
export interface Use {
  readonly expression: Expression;
  readonly reference: Reference;
}

export interface Declaration {
  readonly node: Node;
  readonly scope: Scope;
  /** The node of that scope which depends on it: the one asking, or the subgraph that it is in. */
  readonly dependent: Node | undefined;
}

/** One list of nodes, and the dependencies among them as their expressions are checked. */
export class Scope {
  readonly #nodes: ReadonlyMap<string, Node>;
  readonly #outer: { readonly scope: Scope; readonly subgraph: Node } | undefined;
  readonly #dependencies = new Map<Node, Map<Node, Use>>();

  constructor(nodes: readonly Node[], outer?: { readonly scope: Scope; readonly subgraph: Node }) {
    this.#nodes = new Map(nodes.map((node) => [node.id, node]));
    this.#outer = outer;
  }

  /** The nearest node with this id. */
  find(id: string, asker?: Node): Declaration | undefined {
    const node = this.#nodes.get(id);
    if (node) return { node, scope: this, dependent: asker };
    return this.#outer?.scope.find(id, this.#outer.subgraph);
  }

  visibleIds(): string[] {
    return [...this.#nodes.keys(), ...(this.#outer?.scope.visibleIds() ?? [])];
  }

  addDependency(dependent: Node, dependency: Node, use: Use): void {
    const uses = this.#dependencies.get(dependent) ?? new Map<Node, Use>();
    this.#dependencies.set(dependent, uses);
    if (!uses.has(dependency)) uses.set(dependency, use);
  }

  /** Each dependency, with the first place that names it. */
  dependenciesOf(node: Node): ReadonlyMap<Node, Use> {
    return this.#dependencies.get(node) ?? new Map();
  }
}
