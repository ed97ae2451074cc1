// The programs that the tests run. programs.py has the same.
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

import { CallFailure, Failure, listen, program } from "@remit/sdk";
import * as v from "valibot";

const Name = v.object({ name: v.string() });
const home = (name: string): string => join(homedir(), name);
const tally = (name: string): void => appendFileSync(home("tally"), `${name}\n`);

/** The process is killed when it first gets here. */
function dieOnce(place: string): void {
  if (existsSync(home(place))) return;
  writeFileSync(home(place), "");
  tally("killed");
  process.kill(process.pid, "SIGKILL");
}

const journey = program({ name: "journey", version: "1" }, async (ctx) => {
  const names = await Promise.all(
    ["left", "right"].map(async (name) => {
      const answer = await ctx.agent("work", { name }, Name);
      dieOnce(name);
      return answer.name;
    }),
  );
  let caught = null;
  try {
    await ctx.agent("broken");
  } catch (error) {
    caught = error instanceof CallFailure && error.class;
    dieOnce("broken");
  }
  await ctx.sleep(1);
  dieOnce("sleep");
  const payment = { amount: 0.1 + 0.2, note: "é😀\n${x}", large: 1e21, whole: 1.0, none: null };
  const decision = await ctx.approval("review", payment);
  dieOnce("review");
  for (const node of ["pay", "notify"]) {
    await ctx.effect(node, payment);
    dieOnce(node);
  }
  return { names, caught, by: decision.by, verdict: "DONE" };
});

const fickle = program({ name: "fickle", version: "1" }, async (ctx) => {
  try {
    await ctx.agent("work", { name: readFileSync(home("mood"), "utf8") });
    await ctx.approval("review");
  } catch {
    return { swallowed: true };
  }
  return {};
});

const greeters = ["1", "2"].map((version) =>
  program({ name: "greeter", version }, async (ctx) => {
    const { name } = await ctx.agent("work", { name: `v${version}` }, Name);
    await ctx.approval("review");
    return { name, version };
  }),
);

const chains = program({ name: "chains", version: "1" }, async (ctx) => {
  const chain = async (name: string): Promise<void> => {
    await ctx.agent("work", { name });
    // Many turns of the event loop's queue must not let the next result overtake.
    for (let turn = 0; name === "b" && turn < 50; turn++) await Promise.resolve();
    await ctx.agent("work", { name: `${name} at ${ctx.now.getUTCHours()}` });
  };
  await Promise.all([chain("a"), chain("b")]);
});

const race = program({ name: "race", version: "1" }, async (ctx) => ({
  winner: await Promise.race([ctx.agent("work").then(() => "work"), ctx.sleep(90_000).then(() => "sleep")]),
}));

const late = program({ name: "late", version: "1" }, async (ctx) => {
  const branch = (async () => await ctx.agent("work"))();
  await ctx.approval("review");
  await branch;
});

const lossy = program({ name: "lossy", version: "1" }, (ctx) => ctx.effect("pay", { amount: Number("12,50") }));

const guarded = program({ name: "guarded", version: "1" }, async (ctx) => {
  try {
    await ctx.agent("work", { flag: true }, Name);
  } catch (error) {
    tally("catch");
    throw error;
  } finally {
    tally("finally");
  }
});

const Twice = v.object({ twice: v.number() });
const typed = program(
  { name: "typed", version: "1", input: v.object({ count: v.number() }), output: Twice },
  (_, it) =>
    it.count < 0 ? Promise.reject(new Failure("Scope", "too few")) : Promise.resolve({ twice: it.count * 2 }),
);
// @ts-expect-error What it returns must fit `output`.
program({ name: "mistyped", version: "1", output: Twice }, (ctx) => ctx.agent("work", {}, Name));

const impatient = program({ name: "impatient", version: "1" }, () => setTimeout(60_000));

const reader = program({ name: "reader", version: "1" }, async (ctx) => {
  const { rows } = await ctx.agent("work", {}, v.object({ rows: v.looseObject({ digest: v.string() }) }));
  await ctx.agent("work", { rows, text: readFileSync(ctx.path(rows), "utf8") });
});

const clerk = program({ name: "clerk", version: "1", input: v.object({ file: v.string() }) }, async (ctx, { file }) => {
  const rows = await ctx.local("rows", async () => {
    await setTimeout(1);
    return readFileSync(file, "utf8").trim().split("\n");
  });
  const missing = await ctx.local("missing", () => readFileSync(`${file}.late`, "utf8")).catch(() => null);
  await ctx.approval("review", { count: rows.length });
  return { last: rows.at(-1), missing };
});

const programs = [journey, fickle, ...greeters, chains, race, late, lossy, guarded, typed, impatient, reader, clerk];
const retired = existsSync(home("retired")) ? readFileSync(home("retired"), "utf8") : "";
await listen(
  programs.filter(({ name, version }) => `${name}@${version}` !== retired),
  { read: process.argv.slice(2) },
);
