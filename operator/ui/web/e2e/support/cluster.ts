/** The project that `tests/e2e/browser.rs` has made, as its administrator. */
import { expect } from "@playwright/test";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import { promisify } from "node:util";

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: run these tests with \`tests/run cluster browser\``);
  return value;
}

export const project = variable("REMIT_TEST_PROJECT");

export async function run(program: string, words: string[], input = ""): Promise<string> {
  const running = promisify(execFile)(program, words, { maxBuffer: 64 << 20 });
  // A program that reads no input may have ended already.
  running.child.stdin?.on("error", () => undefined).end(input);
  return (await running).stdout;
}

/** The words hold no spaces. */
export const kubectl = (words: string, input?: string) => run("kubectl", words.split(" "), input);

export const get = async (what: string) => JSON.parse(await kubectl(`get ${what} -o json`));

export const manifest = (kind: string, name: string, spec: string) =>
  `apiVersion: remit.dev/v1alpha1\nkind: ${kind}\nmetadata: {name: ${name}}\nspec: ${spec}\n`;

export const apply = (...manifests: string[]) => kubectl("apply -f -", manifests.join("---\n"));

export const runOf = (workflow: string, name = workflow) =>
  manifest("WorkflowRun", name, `{workflowRef: {name: ${workflow}}}`);

/** Applies a Workflow, and starts a run of the same name. */
export const start = (name: string, spec: string) => apply(manifest("Workflow", name, spec), runOf(name));

/** The API server learns of a binding a moment after storing it. */
export async function awaitRight(right: string) {
  await expect.poll(() => kubectl(`auth can-i ${right}`).catch(String)).toBe("yes\n");
}

export async function listen(server: Server, address = "127.0.0.1"): Promise<number> {
  await once(server.listen(0, address).unref(), "listening");
  return (server.address() as AddressInfo).port;
}

/** `wait` is a line of bash that holds a pod up until the test calls `open`. */
export async function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  const server = createServer((socket) => {
    socket.unref().on("error", () => undefined);
    void opened.then(() => socket.end("go\n"));
  });
  return { wait: `read -r </dev/tcp/${variable("REMIT_TEST_HOST")}/${await listen(server, "0.0.0.0")}`, open };
}
