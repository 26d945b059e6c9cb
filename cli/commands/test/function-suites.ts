import { Buffer } from "node:buffer";
import {
  isFunctionTest,
  runFunctionTests,
} from "../../../services/compiler/dialects/koreo/testing/function-tests.ts";
import type {
  CaseOutcome,
  SuiteOutcome,
} from "../../../services/compiler/dialects/koreo/testing/run-suite.ts";
import { type ObjectsFile, readObjects } from "../../../services/compiler/load/objects.ts";
import { Diagnostics } from "../../../services/compiler/model/diagnostic.ts";
import { DEFAULT_LIMITS } from "../../../services/compiler/model/limits.ts";
import type { OnProgress } from "../../../services/compiler/model/progress.ts";
import { type InputFile, type Place, positionOf } from "../../../services/compiler/model/source.ts";
import { reportDiagnostics } from "../../../services/compiler/secrecy/report.ts";
import { spanOf } from "../../../services/compiler/yaml/locate.ts";
import type { Found } from "./discover.ts";
import type { Case, Results, Suite } from "./results.ts";

export function runFunctionSuites({ testFiles, otherFiles }: Found, onProgress: OnProgress): Results {
  const diagnostics = new Diagnostics();
  const asked = readKoreoFiles(testFiles);
  // A file that cannot be read may hold tests, which must not pass by going unseen.
  diagnostics.addAll(
    asked.flatMap((file) => file.diagnostics).filter(({ severity }) => severity === "error"),
  );
  const documents = [...readKoreoFiles(otherFiles), ...asked].flatMap(({ objects }) => objects);
  const tests = asked.flatMap(({ objects }) => objects).filter(isFunctionTest);
  const suites = runFunctionTests(tests, documents, DEFAULT_LIMITS, diagnostics, onProgress).map(toSuite);
  return { suites, diagnostics: reportDiagnostics(diagnostics.all, documents) };
}

function readKoreoFiles(files: readonly InputFile[]): ObjectsFile[] {
  return files
    .filter(({ bytes }) => Buffer.from(bytes).includes("koreo.dev/"))
    .map((file) => readObjects(file, DEFAULT_LIMITS));
}

function toSuite({ name, place, cases }: SuiteOutcome): Suite {
  const message = "The suite or its function has errors, so no case was run.";
  return {
    type: "FunctionTest",
    name,
    file: place.document.file.path,
    cases: cases?.map(toCase) ?? [{ label: name, status: "failed", line: lineOf(place), message }],
  };
}

function toCase({ label, place, status, outcome, message, differences }: CaseOutcome): Case {
  const line = lineOf(place);
  if (status === "notRun")
    return { label, status: "skipped", line, message: "Not run: an earlier case failed." };
  return { label, status, line, outcome, message, differences };
}

function lineOf(place: Place): number {
  return positionOf(spanOf(place)).line;
}
