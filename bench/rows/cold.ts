import { readFileSync } from "node:fs";
import { type Files, folderWith } from "../support/files.ts";
import { type Command, type Measured, measureInTurn } from "../support/measure.ts";
import { PREAPPLY, program } from "../support/programs.ts";
import { type Finding, formatCost, formatNumber, type Row } from "../support/report.ts";
import { assertSameObjects } from "../support/same-objects.ts";
import { type Instance, instancesFor } from "../workloads/instances.ts";
import { helmChart, kustomizeOverlays } from "../workloads/peers.ts";
import { definitionProject } from "../workloads/projects.ts";

type Workload = (instances: readonly Instance[]) => Files;

export function hundredObjects(runs = 21): Finding[] {
  const [ours, peer] = race(100, definitionProject, helm(100), runs);
  const figure = ours.wallMs / peer.wallMs;
  return [{ ...sides(100, ours, "Helm", peer), figure, unit: "times Helm's time", target: { atMost: 1.25 } }];
}

export function thousandObjects(runs = 15): Finding[] {
  return [speedUp(1000, "Helm", helm(1000), runs, 1)];
}

export function thousandOverlays(runs = 3): Finding[] {
  return [speedUp(1000, "kustomize", kustomize(1000), runs, 15)];
}

export function tenThousandObjects(runs = 9): Finding[] {
  const [ours, peer] = race(10_000, definitionProject, helm(10_000), runs);
  const line = sides(10_000, ours, "Helm", peer);
  return [
    { ...line, figure: peer.wallMs / ours.wallMs, unit: "times as fast", target: { atLeast: 2.5 } },
    {
      measure: `${line.measure}: memory`,
      ours: "",
      peer: "",
      figure: ours.peakMb,
      unit: "MB",
      target: { atMost: 250 },
    },
  ];
}

export function hundredThousandObjects(runs = 3): Finding[] {
  const commands = [preapply(100_000, definitionProject), preapply(10_000, definitionProject)];
  const [large, small] = measureInTurn(commands, runs) as [Measured, Measured];
  const [reference] = measureInTurn([helm(100_000)], 1) as [Measured];
  assertSameOutput(large, reference, 100_000);

  const line = sides(100_000, large, "10,000 objects", small);
  const target = { atMost: 12 };
  return [
    { ...line, figure: large.wallMs / small.wallMs, unit: "times the time", target },
    {
      measure: `${line.measure}: memory`,
      ours: "",
      peer: "",
      figure: large.peakMb / small.peakMb,
      unit: "times the memory",
      target,
    },
  ];
}

/** The same objects from another kind of source. Helm's chart stays as it is. */
export function otherSource(source: string, workload: Workload, objects: number): Row {
  return (runs = 5) => {
    const [ours, peer] = race(objects, workload, helm(objects), runs);
    const line = sides(objects, ours, "Helm", peer);
    const figure = peer.wallMs / ours.wallMs;
    return [{ ...line, measure: `${line.measure}, ${source}`, figure, unit: "times as fast" }];
  };
}

function speedUp(objects: number, name: string, command: Command, runs: number, atLeast: number): Finding {
  const [ours, peer] = race(objects, definitionProject, command, runs);
  const figure = peer.wallMs / ours.wallMs;
  return { ...sides(objects, ours, name, peer), figure, unit: "times as fast", target: { atLeast } };
}

function race(objects: number, workload: Workload, peer: Command, runs: number): [Measured, Measured] {
  const results = measureInTurn([preapply(objects, workload), peer], runs) as [Measured, Measured];
  assertSameOutput(...results, objects);
  return results;
}

function assertSameOutput(ours: Measured, peer: Measured, objects: number): void {
  assertSameObjects(readFileSync(ours.outputFile, "utf8"), readFileSync(peer.outputFile, "utf8"), objects);
}

function sides(
  objects: number,
  ours: Measured,
  name: string,
  peer: Measured,
): Pick<Finding, "measure" | "ours" | "peer"> {
  return {
    measure: `Cold render, ${formatNumber(objects)} objects`,
    ours: formatCost(ours),
    peer: `${name}: ${formatCost(peer)}`,
  };
}

function preapply(objects: number, workload: Workload): Command {
  const folder = folderWith(`${workload.name}-${objects}`, workload(instancesFor(objects)));
  return { folder, argv: [process.execPath, PREAPPLY, "render"] };
}

function helm(objects: number): Command {
  const folder = folderWith(`chart-${objects}`, helmChart(instancesFor(objects)));
  return { folder, argv: [program("helm"), "template", "."] };
}

function kustomize(objects: number): Command {
  const folder = folderWith(`overlays-${objects}`, kustomizeOverlays(instancesFor(objects)));
  return { folder, argv: [program("kustomize"), "build", "."] };
}
