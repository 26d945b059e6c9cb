import { readdirSync, readFileSync } from "node:fs";
import { corpusPath } from "../support/needs.ts";

/** One of kro's examples with all that it needs, to be rendered as one app. */
export interface Example {
  name: string;
  /** `live` renders but for values that only a cluster has. */
  outcome: "renders" | "live" | "refused";
  /** Files and folders under kro's `examples`. Default: the one that `name` names. */
  paths?: string[];
  /** For a definition that comes without one. */
  instance?: { kind: string; spec: object };
  /** Made to the text of every file: to fill in placeholders, or to repair a mistake. */
  edits?: [string | RegExp, string][];
}

const ACK = "aws/ack-controller";
const ACK_SERVICES = ["ecr", "ecr-public", "eks", "iam", "s3", "sqs"];
const CRD_GROUPS = [
  "ECRCRDGroup",
  "ECRPublicCRDGroup",
  "EKSCRDGroup",
  "IAMCRDGroup",
  "S3CRDGroup",
  "SQSCRDGroup",
];
const DOGS = "kubernetes/dogsvscats";
const WEBSTACK = [
  "aws/webstack",
  "aws/s3bucket/rg.yaml",
  "aws/podidenity/rg.yaml",
  "kubernetes/webapp/rg.yaml",
];
const EKS_FLEET = "aws/eks-cluster-mgmt/charts/kro/resource-groups/eks";

const NETWORK = { name: "demo", vpcID: "vpc-1", subnetIDs: ["subnet-1", "subnet-2"] };
const PLACEHOLDERS: [RegExp, string] = [/\$[A-Z][A-Z_]+\b/g, "demo"];
const WITH_UID: [RegExp, string] = [
  /^(kind: Something\nmetadata:\n)/m,
  "$1  uid: 0b0e7f3c-6a51-4c0e-9d53-2f1f5d7a9c11\n",
];

export const EXAMPLES: Example[] = [
  { name: "apigateway/vpc-lattice", outcome: "refused" },
  {
    name: "apigateway/vpc-lattice, repaired",
    outcome: "renders",
    paths: ["apigateway/vpc-lattice"],
    edits: [[/^ +gatewayClassName: \$.*$/m, ""]],
  },
  {
    name: `${ACK}/resourcegroup.yaml`,
    outcome: "refused",
    paths: [`${ACK}/resourcegroup.yaml`, `${ACK}/instance.yaml`],
  },
  { name: `${ACK}/iam-controller-instance.yaml`, outcome: "refused" },
  ...["ec2", ...ACK_SERVICES].map(
    (service): Example => ({
      name: `${ACK}/controllers/${service}-controller.yaml`,
      outcome: "refused",
    }),
  ),
  ...ACK_SERVICES.map(
    (service, index): Example => ({
      name: `${ACK}/crds/${service}-crd-group.yaml`,
      outcome: "renders",
      instance: { kind: CRD_GROUPS[index], spec: {} },
    }),
  ),
  {
    name: "aws/ack-eks-cluster/eks-cluster.yaml",
    outcome: "live",
    paths: ["aws/ack-eks-cluster/eks-cluster.yaml", "aws/ack-eks-cluster/eks-cluster-instance.yaml"],
  },
  { name: "aws/ack-eks-cluster/eks-reused.yaml", outcome: "refused" },
  { name: "aws/aws-accounts-factory", outcome: "live" },
  { name: "aws/data-processor", outcome: "live", edits: [PLACEHOLDERS] },
  {
    name: "aws/dogsvscats-appstack",
    outcome: "live",
    paths: [
      ...["aws/dogsvscats-appstack", "aws/rds-postgres", "aws/elasticache-serverless"],
      ...["vote-app", "result-app", "worker-app"].map((app) => `${DOGS}/${app}/rg.yaml`),
    ],
  },
  {
    name: "aws/eks-cluster-mgmt",
    outcome: "live",
    paths: [EKS_FLEET],
    instance: {
      kind: "EksCluster",
      spec: { name: "demo", accountId: "111111111111", managementAccountId: "222222222222" },
    },
  },
  {
    name: "aws/elasticache-serverless",
    outcome: "live",
    instance: { kind: "ElastiCacheServerless", spec: NETWORK },
  },
  { name: "aws/networkstack", outcome: "live" },
  { name: "aws/podidenity", outcome: "live" },
  { name: "aws/rds-postgres", outcome: "renders", instance: { kind: "RDSPostgres", spec: NETWORK } },
  { name: "aws/s3bucket", outcome: "live" },
  { name: "aws/webstack", outcome: "refused", paths: WEBSTACK, edits: [PLACEHOLDERS] },
  {
    name: "aws/webstack, repaired",
    outcome: "live",
    paths: WEBSTACK,
    edits: [PLACEHOLDERS, [/^ +s3bucketName: \$.*$/m, ""]],
  },
  { name: "azure/storage-container", outcome: "renders" },
  {
    name: "gcp/cloud-sql",
    outcome: "live",
    instance: {
      kind: "CloudSQL",
      spec: { name: "demo", project: "demo", primaryRegion: "us-central1", replicaRegion: "us-west1" },
    },
  },
  {
    name: "gcp/gke-cluster",
    outcome: "renders",
    instance: {
      kind: "GKECluster",
      spec: { name: "demo", nodepool: "pool", maxnodes: 4, location: "us-central1" },
    },
  },
  { name: "graph/coredns.yaml", outcome: "renders" },
  { name: "graph/namespace-decorator.yaml", outcome: "live" },
  { name: "graph/rgd.yaml", outcome: "live" },
  { name: "graph/singleton.yaml", outcome: "refused" },
  { name: "kubernetes/additionalPrinterColumns", outcome: "renders" },
  { name: "kubernetes/cel-functions", outcome: "renders", edits: [WITH_UID] },
  { name: "kubernetes/defaults", outcome: "renders" },
  { name: `${DOGS}/result-app`, outcome: "renders" },
  { name: `${DOGS}/vote-app`, outcome: "renders" },
  { name: `${DOGS}/worker-app`, outcome: "renders" },
  { name: "kubernetes/job-example", outcome: "renders" },
  { name: "kubernetes/webapp", outcome: "renders" },
];

/** The YAML files at or below a path, relative to kro's `examples`. */
export function examplePaths(path = ""): string[] {
  if (path.endsWith(".yaml")) return [path];
  const below = readdirSync(corpusPath("kro/examples", path), { recursive: true, encoding: "utf8" });
  return below.filter((file) => file.endsWith(".yaml")).map((file) => (path ? `${path}/${file}` : file));
}

/** What to pass to `render`. Call it only inside a suite that needs the corpus. */
export function exampleFiles({
  name,
  paths = [name],
  instance,
  edits = [],
}: Example): Record<string, string> {
  const files = Object.fromEntries(
    paths
      .flatMap((path) => examplePaths(path))
      .map((path) => {
        const text = readFileSync(corpusPath("kro/examples", path), "utf8");
        return [path, edits.reduce((edited, [from, to]) => edited.replace(from, to), text)];
      }),
  );
  if (!instance) return files;
  const written = { apiVersion: "kro.run/v1alpha1", metadata: { name: "demo" }, ...instance };
  return { ...files, "instance.json": JSON.stringify(written) };
}
