import { Ajv } from "ajv";
import description from "./github-api.generated.json" with { type: "json" };

const bodies = new Ajv({ strict: false, validateFormats: false });
const parameters = new Ajv({ strict: false, validateFormats: false, coerceTypes: true });

const OPERATIONS = description.operations.map((operation) => ({
  id: operation.id,
  method: operation.method,
  pattern: new RegExp(`^${operation.path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
  checkParameters: parameters.compile({
    type: "object",
    properties: Object.fromEntries(operation.parameters.map(({ name, schema }) => [name, schema])),
    additionalProperties: false,
  }),
  // GitHub ignores a misspelt field, so here it is a fault.
  checkBody: bodies.compile(
    operation.body ? { ...operation.body, additionalProperties: false } : { type: "null" },
  ),
}));

/** Finds a request's operation in GitHub's OpenAPI description. `fault` says how the request departs from it. */
export function matchOperation(method: string, path: string, query: URLSearchParams, body: unknown) {
  const operation = OPERATIONS.find((each) => each.method === method && each.pattern.test(path));
  if (!operation) return { fault: `${method} ${path} is not in the extract of GitHub's API` };

  const { id, pattern, checkParameters, checkBody } = operation;
  const params = { ...Object.fromEntries(query), ...pattern.exec(path).groups };
  const broken = [checkParameters(params) || checkParameters, checkBody(body) || checkBody].find(
    (each) => each !== true,
  );
  return { id, params, fault: broken && `${id}: ${JSON.stringify(broken.errors)}` };
}
