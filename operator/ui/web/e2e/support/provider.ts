/** A real OpenID provider. Its people need no password, and have agreed to whatever is asked. */
import { generateKeyPairSync } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { Provider } from "oidc-provider";

export const CLIENT = { id: "remit", secret: "a secret: with signs to escape & +" };

/** Everybody's groups at the provider. */
export const people = { eve: [], ann: ["leads", "unlisted"], sam: [], oscar: [], mallory: ["leads"] };
export type Person = keyof typeof people;

export const emailOf = (person: string) => `${person}@example.com`;

const FORM = `<!doctype html><link rel="icon" href="data:,">
  <form method="post"><input name="login" aria-label="Login"><button>Continue</button></form>`;

export function provider(issuer: string, dashboard: string): RequestListener {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const oidc = new Provider(issuer, {
    clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [`${dashboard}/auth/callback`] }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["only for tests"] },
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 3600, Grant: 3600, IdToken: 3600, Interaction: 3600, Session: 3600 },
    findAccount: (_, accountId) => ({
      accountId,
      claims: () => ({
        sub: accountId,
        email: emailOf(accountId),
        email_verified: true,
        groups: people[accountId as Person],
      }),
    }),
  });

  async function interact(request: IncomingMessage, response: ServerResponse) {
    if (request.method === "GET") return void response.setHeader("content-type", "text/html").end(FORM);
    const accountId = new URLSearchParams(await text(request)).get("login") ?? "";
    const grant = new oidc.Grant({ accountId, clientId: CLIENT.id });
    grant.addOIDCScope("openid email groups");
    await oidc.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const protocol = oidc.callback();
  return (request, response) =>
    void (request.url?.startsWith("/interaction/") ? interact : protocol)(request, response);
}
