/** `remit-operator dashboard` as a process beside the browser, with the chart's account, rights and settings. */
import { expect } from "@playwright/test";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { awaitRight, get, kubectl, listen, project, run, variable } from "./cluster";
import { CLIENT, emailOf, provider } from "./provider";

export interface Dashboard {
  url: string;
  issuer: string;
}

const ACCOUNT = `system:serviceaccount:${project}:remit-dashboard`;

export function chart(users: string[]): Promise<string> {
  const oidc = { issuer: "https://id.test", clientId: CLIENT.id, scopes: ["email", "groups"], groups: ["leads"] };
  const values = { namespaces: [project], dashboard: { url: "https://remit.test", users, oidc } };
  const words = `template remit ../../../charts/remit -n ${project} --kube-version 1.34.0 -s templates/dashboard.yaml -f -`;
  return run("helm", words.split(" "), JSON.stringify(values));
}

/** Eve edits. Sam approves, and so does Ann, through her group. Oscar has no rights, and Mallory is not listed. */
async function install() {
  const objects = parseAllDocuments(await chart(["eve", "ann", "sam", "oscar"].map(emailOf))).map((it) => it.toJS());
  const binding = (role: string, ...subjects: [kind: string, name: string][]) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "RoleBinding",
    metadata: { name: role },
    roleRef: { kind: "ClusterRole", name: `remit-${role}` },
    subjects: subjects.map(([kind, name]) => ({ kind, name: `oidc:${name}` })),
  });
  const items = [
    ...objects.filter(({ kind }) => ["ServiceAccount", "ClusterRole", "ClusterRoleBinding"].includes(kind)),
    binding("editor", ["User", emailOf("eve")]),
    binding("approver", ["User", emailOf("sam")], ["Group", "leads"]),
  ];
  // What belongs to the whole cluster goes with the project too.
  const owner = { apiVersion: "v1", kind: "Namespace", name: project, uid: (await get(`ns ${project}`)).metadata.uid };
  for (const { metadata } of items) metadata.ownerReferences = [owner];
  await kubectl("apply --validate=false -f -", JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  await Promise.all([
    awaitRight(`impersonate groups/oidc:leads --as ${ACCOUNT}`),
    awaitRight(`create decisions --as oidc:${emailOf("sam")}`),
  ]);
  return JSON.parse(objects.find(({ kind }) => kind === "ConfigMap").data["config.json"]);
}

async function kubeconfigOfAccount() {
  const config = JSON.parse(await kubectl("config view --flatten --minify -o json"));
  config.users[0].user = { token: (await kubectl("create token remit-dashboard")).trim() };
  return config;
}

export async function withDashboard(provide: (dashboard: Dashboard) => Promise<void>) {
  const folder = await mkdtemp(join(tmpdir(), "remit-dashboard-"));
  const [config, kubeconfig] = [await install(), await kubeconfigOfAccount()];
  const [identity, placeholder] = [createServer(), createServer()];
  const [issuer, port] = [`http://127.0.0.1:${await listen(identity)}`, await listen(placeholder)];
  const url = `http://127.0.0.1:${port}`;
  identity.on("request", provider(issuer, url));

  const files = {
    kubeconfig: JSON.stringify(kubeconfig),
    sessionKey: randomBytes(32),
    clientSecret: CLIENT.secret,
    "config.json": JSON.stringify({ ...config, url, port, secrets: folder, oidc: { ...config.oidc, issuer } }),
  };
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  await new Promise((closed) => placeholder.close(closed));
  const server = spawn(`${variable("REMIT_BIN")}-operator`, ["dashboard", "--config", join(folder, "config.json")], {
    env: { KUBECONFIG: join(folder, "kubeconfig"), RUST_LOG: "warn" },
    stdio: "inherit",
  });
  try {
    await expect.poll(() => fetch(`${url}/live`).then((it) => it.status, String)).toBe(200);
    await provide({ url, issuer });
  } finally {
    server.kill();
    await rm(folder, { recursive: true });
  }
}
