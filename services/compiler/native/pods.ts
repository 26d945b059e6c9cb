import { getIn, itemsAt, mapAt, stringAt } from "../model/path.ts";
import { EMPTY_MAP, isList, isMap, type Path, type ValueMap } from "../model/value.ts";

export interface PodTemplate {
  readonly spec: ValueMap;
  /** Where `spec` is in the workload. */
  readonly path: Path;
  readonly labels: ValueMap;
}

const TEMPLATE = ["spec", "template"];
const JOB_TEMPLATE = ["spec", "jobTemplate", "spec", "template"];

/** The pod that a workload runs. It goes by shape, so that custom workloads such as a Rollout count too. */
export function podTemplateOf(manifest: ValueMap): PodTemplate | undefined {
  const kind = manifest.get("kind");
  const at = kind === "CronJob" ? JOB_TEMPLATE : TEMPLATE;
  const isPod = kind === "Pod";
  const template = isPod ? manifest : getIn(manifest, at);
  const spec = isMap(template) ? template.get("spec") : undefined;
  if (!isMap(spec) || !isList(spec.get("containers"))) return undefined;
  const labels = mapAt(template, "metadata", "labels") ?? EMPTY_MAP;
  return { spec, path: isPod ? ["spec"] : [...at, "spec"], labels };
}

/** Whether a workload runs its pods as soon as it is applied. */
export function startsAtOnce(workload: ValueMap): boolean {
  const spec = mapAt(workload, "spec") ?? EMPTY_MAP;
  const isIdle = spec.get("replicas") === 0n || spec.get("suspend") === true || spec.get("paused") === true;
  return !isIdle && workload.get("kind") !== "CronJob";
}

/** Finds the workloads whose pods a Service selects, without comparing every Service with every workload. */
export class PodIndex<Workload> {
  readonly #byLabel = new Map<string, { labels: ValueMap; workload: Workload }[]>();

  add(namespace: string, labels: ValueMap, workload: Workload): void {
    const entry = { labels, workload };
    for (const [key, value] of labels) {
      const label = `${namespace} ${key}=${value}`;
      const entries = this.#byLabel.get(label);
      if (entries) entries.push(entry);
      else this.#byLabel.set(label, [entry]);
    }
  }

  /** An empty selector selects nothing, as a Service's does. */
  select(namespace: string, selector: ValueMap): Workload[] {
    const wanted = [...selector];
    const candidates = wanted.map(([key, value]) => this.#byLabel.get(`${namespace} ${key}=${value}`) ?? []);
    const [fewest = []] = candidates.sort((left, right) => left.length - right.length);
    return fewest
      .filter(({ labels }) => wanted.every(([key, value]) => labels.get(key) === value))
      .map(({ workload }) => workload);
  }
}

export interface Host {
  readonly name: string;
  /** Absent for the pod's own. */
  readonly namespace?: string;
}

const HOST_VARIABLE = /(?:HOST|HOSTNAME|ADDR|ADDRESS|SERVER|ENDPOINT)$/i;
const HOST_IN_TEXT = /(?:\/\/|@)([a-z][a-z\d.-]*)|(?<![\w./-])([a-z][a-z\d.-]*)(?::\d|(?<=\.svc|\.local)$)/g;
const SERVICE_HOST = /^([a-z][a-z\d-]*)(?:\.([a-z\d-]+)(?:\.svc(?:\.[a-z\d.-]+)?)?)?$/;
const LONGEST_ADDRESS = 2000;

/** The names in a pod's variables and arguments that may be a Service's: `db:5432`, `http://api.shop.svc`. */
export function hostsCalledBy({ spec }: PodTemplate): Host[] {
  const hosts: Host[] = [];
  for (const container of [...itemsAt(spec, "initContainers"), ...itemsAt(spec, "containers")]) {
    for (const variable of itemsAt(container, "env")) {
      const value = stringAt(variable, "value");
      if (value === undefined) continue;
      if (HOST_VARIABLE.test(stringAt(variable, "name") ?? "")) addHost(value, hosts);
      addHostsIn(value, hosts);
    }
    for (const argument of [...itemsAt(container, "command"), ...itemsAt(container, "args")]) {
      if (typeof argument === "string") addHostsIn(argument, hosts);
    }
  }
  return hosts;
}

function addHostsIn(text: string, hosts: Host[]): void {
  if (text.length > LONGEST_ADDRESS || !/[:.]/.test(text)) return;
  for (const [, inUrl, alone] of text.matchAll(HOST_IN_TEXT)) addHost(inUrl ?? alone ?? "", hosts);
}

function addHost(text: string, hosts: Host[]): void {
  const [, name, namespace] = SERVICE_HOST.exec(text) ?? [];
  if (name) hosts.push({ name, namespace });
}
