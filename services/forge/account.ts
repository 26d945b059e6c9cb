import { App, type Octokit } from "octokit";
import { octokitFor, RateGate } from "./api.ts";
import { Author } from "./author.ts";
import { ForgeError } from "./forge.ts";

export type Credentials =
  | { readonly type: "token"; readonly token: string }
  | { readonly type: "app"; readonly appId: string; readonly privateKey: string };

/** What a token is for. An App asks for no more than that needs. */
export type Purpose = keyof typeof PERMISSIONS;

const PERMISSIONS = {
  fetch: { contents: "read" },
  push: { contents: "write" },
  api: { pull_requests: "write", checks: "write" },
} as const;

/** Who we are on the forge. */
export interface Account {
  readonly isApp: boolean;
  readonly author: Author;
  token(repository: string, purpose: Purpose): Promise<string>;
  /** For when a token may have been revoked. */
  forgetTokens(repository: string): void;
  /** Rate limits are shared by all that one account does, or an App does for one owner. */
  gate(repository: string): RateGate;
}

export function openAccount(apiUrl: string, credentials: Credentials): Account {
  const Client = octokitFor(apiUrl);
  if (credentials.type === "token") {
    return new TokenAccount(new Client({ auth: credentials.token }), credentials.token);
  }
  const { appId, privateKey } = credentials;
  return new AppAccount(new App({ appId, privateKey, Octokit: Client }).octokit);
}

export function ownerAndRepo(repository: string): { owner: string; repo: string } {
  const [owner = "", repo = ""] = repository.split("/");
  return { owner, repo };
}

class TokenAccount implements Account {
  readonly isApp = false;
  readonly author = new Author(async () => {
    const { data } = await this.#gate.pass(() => this.#octokit.request("GET /user"));
    return data.login;
  });
  readonly #octokit: Octokit;
  readonly #token: string;
  readonly #gate = new RateGate();

  constructor(octokit: Octokit, token: string) {
    this.#octokit = octokit;
    this.#token = token;
  }

  async token(): Promise<string> {
    return this.#token;
  }

  forgetTokens(): void {}

  gate(): RateGate {
    return this.#gate;
  }
}

/** Leaves a fetch or a push the time to finish with the token that it started with. */
const RENEW_BEFORE_MS = 10 * 60_000;

class AppAccount implements Account {
  readonly isApp = true;
  readonly author = new Author(async () => {
    const { data } = await this.#ownGate.pass(() => this.#octokit.request("GET /app"));
    return data?.slug && `${data.slug}[bot]`;
  });
  readonly #octokit: Octokit;
  readonly #ownGate = new RateGate();
  readonly #gates = new Map<string, RateGate>();
  readonly #tokens = new Map<string, { token: string; renewAt: number }>();

  constructor(octokit: Octokit) {
    this.#octokit = octokit;
  }

  async token(repository: string, purpose: Purpose): Promise<string> {
    const key = `${repository} ${purpose}`;
    const known = this.#tokens.get(key);
    if (known && Date.now() < known.renewAt) return known.token;

    const installation_id = await this.#installation(repository);
    const { data } = await this.#ownGate.pass(() =>
      this.#octokit.request("POST /app/installations/{installation_id}/access_tokens", {
        installation_id,
        repositories: [ownerAndRepo(repository).repo],
        permissions: PERMISSIONS[purpose],
      }),
    );
    this.#tokens.set(key, { token: data.token, renewAt: Date.parse(data.expires_at) - RENEW_BEFORE_MS });
    return data.token;
  }

  forgetTokens(repository: string): void {
    for (const purpose of Object.keys(PERMISSIONS)) this.#tokens.delete(`${repository} ${purpose}`);
  }

  gate(repository: string): RateGate {
    const { owner } = ownerAndRepo(repository);
    const gate = this.#gates.get(owner) ?? new RateGate();
    this.#gates.set(owner, gate);
    return gate;
  }

  async #installation(repository: string): Promise<number> {
    try {
      const route = "GET /repos/{owner}/{repo}/installation";
      return (await this.#ownGate.pass(() => this.#octokit.request(route, ownerAndRepo(repository)))).data.id;
    } catch (error) {
      if (!(error instanceof ForgeError) || error.status !== 404) throw error;
      throw new ForgeError(`The GitHub App is not installed on ${repository}. Install it there.`, 403);
    }
  }
}
