import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

import { Memo } from "./memo.js";
import type { Program } from "./program.js";
import { PROTOCOL, toJson, type Request } from "./protocol.js";

export interface ListenOptions {
  /** Folders that the programs may read on a paired machine, besides their own package. */
  readonly read?: readonly string[];
}

/**
 * Serves these programs, and then ends the process.
 *
 * Started by Remit, it takes one of them a step further. Started by you, it runs the daemon of this paired machine,
 * which starts this script again for each step.
 */
export async function listen(programs: readonly Program[], options: ListenOptions = {}): Promise<never> {
  const names = programs.map(nameOf);
  const repeated = names.find((name, at) => names.indexOf(name) < at);
  if (repeated) throw new Error(`listen was given ${repeated} twice`);
  if (names.length === 0) throw new Error("listen was given no program");

  const { REMIT_INPUT: input, REMIT_OUTPUT: output } = process.env;
  if (!input || !output) process.exit(await serve(names, options));
  await activate(programs, input, output);
  // Open connections must not keep a program that waits alive, nor an exit cut its log short.
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit(0);
}

function nameOf({ name, version }: Program): string {
  return `${name}@${version}`;
}

async function activate(programs: readonly Program[], input: string, output: string): Promise<void> {
  const request = JSON.parse(readFileSync(input, "utf8")) as Request;
  if (request.protocol !== PROTOCOL) {
    throw new Error(`the request has protocol ${request.protocol}, and this SDK speaks protocol ${PROTOCOL}`);
  }
  // A branch may fail long before the program awaits it. If Node ended over that, so would each replay.
  process.on("unhandledRejection", (error) => console.error(error));
  const memo = new Memo(request.memo);
  const wanted = programs.find(({ name, version }) => name === request.program && version === request.version);
  const step = wanted ? await wanted.activate(request, memo) : { unknown: { has: programs.map(nameOf) } };
  if ("calls" in step) memo.save(join(output, "memo"));
  writeFileSync(join(output, "step"), JSON.stringify(toJson(step)));
}

async function serve(names: string[], { read = [] }: ListenOptions): Promise<number> {
  const [, started, ...words] = process.argv;
  if (!started) throw new Error("listen must be called from a script, which Remit can start again");
  const script = realpathSync(started);
  // The SDK may be a link to a folder elsewhere.
  const code = [script, import.meta.filename].flatMap(sourcesOf);
  const folders = [...new Set([dirname(process.execPath), ...code, ...read.map((folder) => resolve(folder))])];
  const flags = [...names.flatMap((name) => ["--serve", name]), ...folders.flatMap((folder) => ["--read", folder])];
  const command = [process.execPath, ...process.execArgv, script, ...words];

  const daemon = spawn("remit", ["runner", "run", ...flags, "--", ...command], { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => daemon.kill(signal));
  try {
    await once(daemon, "exit");
  } catch (cause) {
    throw new Error("listen cannot start `remit`, which must be on PATH", { cause });
  }
  return daemon.exitCode ?? 1;
}

/** The script's package, and each `node_modules` that its imports can come from. */
function sourcesOf(script: string): string[] {
  const above = ancestorsOf(script);
  const own = above.find((folder) => existsSync(join(folder, "package.json"))) ?? dirname(script);
  return [own, ...above.map((folder) => join(folder, "node_modules")).filter((folder) => existsSync(folder))];
}

function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestorsOf(parent)];
}
