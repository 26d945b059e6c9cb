import { readFileSync } from "node:fs";
import { parseAllDocuments, stringify } from "yaml";
import { readFiles } from "../support/files.ts";
import { corpusPath } from "../support/needs.ts";

/**
 * The Workflow runs recorded from Koreo, each with `files` to render: its group's definitions and CRDs
 * with the recorded input fixes, and the parent that Koreo was given. Call it inside `describeWith`.
 */
export function recordedRuns() {
  const { runs } = JSON.parse(readFileSync(corpusPath("koreo", "workflow-results.json"), "utf8"));
  return runs.map((run, index) => ({
    ...run,
    title: `${index + 1}: ${run.group}${run.stepInputFixes ? ", repaired" : ""}`,
    files: filesOf(run),
  }));
}

function filesOf({ group, workflow, parent, stepInputFixes = {} }) {
  const documents = Object.values(readFiles(corpusPath("koreo", group)))
    .flatMap((text) => parseAllDocuments(text, { version: "1.1", customTags: withoutTimes }))
    .map((document) => document.toJS())
    .filter(isDefinition);
  const { spec } = documents.find(({ kind, metadata }) => kind === "Workflow" && metadata.name === workflow);
  for (const step of spec.steps) step.inputs = { ...step.inputs, ...stepInputFixes[step.label] };

  const isTriggered = `${spec.crdRef.apiGroup}/${spec.crdRef.version}` === parent.apiVersion;
  const annotations = isTriggered ? undefined : { "koreo.dev/workflow": workflow };
  return {
    "definitions.yaml": documents.map(asYaml).join("---\n"),
    "parent.yaml": asYaml({ ...parent, metadata: { ...parent.metadata, annotations } }),
  };
}

/** Neither kubectl nor Koreo reads `00:00` as a number. */
function withoutTimes(tags) {
  return tags.filter((tag) => tag.format !== "TIME");
}

function isDefinition(document) {
  return /^(Workflow|ValueFunction|ResourceFunction|ResourceTemplate|CustomResourceDefinition)$/.test(
    document?.kind,
  );
}

function asYaml(document) {
  return stringify(document, { version: "1.1", lineWidth: 0 });
}
