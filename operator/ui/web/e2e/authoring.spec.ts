import type { Page } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { apply, get, kubectl, latch, manifest, project, run, variable } from "./support/cluster";
import { chart } from "./support/dashboard";
import { box, button, expect, field, inspect, link, phase, signIn, tab, test } from "./support/test";

const form = (page: Page) => page.getByRole("region", { name: "Form" });
const yaml = (page: Page) => field(page, "YAML");

async function save(page: Page) {
  await button(page, "Save").click();
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
}

async function rename(page: Page, name: string) {
  await field(form(page), "Name").fill(name);
  await field(form(page), "Name").press("Enter");
  await expect(box(page, name)).toBeVisible();
}

async function openFile(page: Page, text: string) {
  await page.locator("input[type=file]").setInputFiles({ name: "a.yaml", mimeType: "", buffer: Buffer.from(text) });
  await expect(page.getByText("Opened a.yaml.")).toBeVisible();
}

test("a workflow is drawn, saved, run and watched, and only its approver approves it", async ({ as }) => {
  const building = await latch();
  const eve = await as("eve", "/workflows");

  await test.step("draw", async () => {
    await link(eve, "New workflow").click();
    await field(form(eve), "Name").fill("release");
    await button(eve, "Add Command").click();
    await rename(eve, "build");
    await field(form(eve), "Command 1").fill("bash");
    await field(form(eve), "Command 3").fill(`echo compiling; ${building.wait}; echo linked`);

    await button(eve, "Add Approval").click();
    await rename(eve, "review");
    await button(form(eve), "Add to Groups").click();
    await form(eve).getByLabel("Groups 1", { exact: true }).fill("oidc:leads");

    await button(eve, "Add Agent").click();
    await expect(box(eve, "agent")).toContainText("Problems: 1");
    await inspect(eve, "editor");
    await button(eve, "Undo").click();
    await expect(box(eve, "agent")).toHaveCount(0);

    await button(eve, "Add Join").dragTo(box(eve, "build"));
    await box(eve, "review").locator(".source").dragTo(box(eve, "join"));
    await expect(eve.getByLabel("join needs review")).toBeAttached();
    await expect(eve.getByText("No problems")).toBeVisible();
    await save(eve);
    const { nodes } = (await get("workflow release")).spec;
    expect(nodes).toContainEqual(expect.objectContaining({ name: "join", needs: ["build", "review"] }));
  });

  await test.step("run and watch", async () => {
    await button(eve, "Run").click();
    await field(eve, "Name of the run").fill("first");
    await button(eve, "Start").click();
    const log = eve.getByRole("group", { name: "Log" });
    await expect(log).toContainText("compiling");
    await expect(box(eve, "build").getByLabel("Running")).toBeVisible();
    await tab(eve, "Log").click();
    await inspect(eve, "run-live");
    building.open();
    await expect(log).toContainText("linked");
    await expect(phase(eve)).toHaveText("Awaiting approval");
  });

  const review = `/runs/first/review?project=${project}&node=review`;
  await test.step("be refused", async () => {
    const [oscar, sam] = [await as("oscar", review), await as("sam", review)];
    await expect(oscar.getByText("You do not have access to this")).toBeVisible();
    await inspect(oscar, "refused");
    await expect(sam.getByText(/You cannot decide this.*oidc:leads/)).toBeVisible();
    await expect(button(sam, "Approve")).toHaveCount(0);

    const { nodes } = (await get("wfr first")).status;
    const data = {
      action: "Approve",
      evidence: nodes.find((it: { name: string }) => it.name === "review").evidenceDigest,
    };
    for (const page of [oscar, sam, eve]) {
      const answer = await page.request.post(`/api/projects/${project}/runs/first/nodes/review/decisions`, { data });
      expect(answer.status(), await answer.text()).toBe(403);
    }
  });

  await test.step("approve", async () => {
    const ann = await as("ann", "/inbox");
    await link(ann, "review in first").click();
    await button(ann, "Approve").press("Enter");
    await expect(ann.getByText("Your approval has counted.")).toBeVisible();
    await expect(phase(eve)).toHaveText("Succeeded");
    const [decision, ...others] = (await get("decisions")).items;
    expect(others).toEqual([]);
    expect(JSON.stringify(decision.spec.stamp)).toMatch(/oidc:ann@example.com/);
    expect(JSON.stringify(decision.spec.stamp)).not.toContain("unlisted");

    await ann.evaluate(() => sessionStorage.setItem("remit.draft.v1/hers", "{}"));
    await button(ann, "Sign out").click();
    await expect(link(ann, "Sign in")).toBeVisible();
    expect(await ann.evaluate(() => sessionStorage.getItem("remit.draft.v1/hers")), "a draft").toBeNull();
    await inspect(ann, "sign-in");
  });
});

test("the dashboard acts only as those whom the chart lists", async ({ visit, dashboard }) => {
  const page = await visit(dashboard.url);
  await signIn(page, "mallory");
  await expect(page.getByText("the dashboard may not act as oidc:mallory@example.com")).toBeVisible();
  await inspect(page, "sign-in-refused");
  expect((await page.request.get("/api/session")).status()).toBe(401);
  await expect(chart([])).rejects.toThrow("dashboard.url needs dashboard.users");
});

test("comments outlast a save, and another's change is shown and merged", async ({ as }) => {
  const page = await as("eve", "/workflows/_new");
  const nodes = "\n  nodes:\n    # Let the caches settle.\n    - {name: pause, delay: {duration: 1m}}";
  await openFile(page, manifest("Workflow", "nightly", nodes));
  await save(page);
  await page.waitForURL(/nightly/);
  await page.reload();
  await box(page, "pause").click();
  await form(page).getByLabel("Duration", { exact: true }).fill("5m");
  await expect(yaml(page)).toContainText("# Let the caches settle.");

  const tracked = { annotations: { "argocd.argoproj.io/tracking-id": "shop:remit.dev/Workflow:shop/nightly" } };
  const patch = { metadata: tracked, spec: { envelope: { maxSessions: 3 } } };
  await kubectl(`patch workflow nightly --type merge -p ${JSON.stringify(patch)}`);
  await button(page, "Save").click();
  await expect(page.getByRole("dialog", { name: "nightly has changed since you opened it" })).toContainText(
    "maxSessions",
  );
  await inspect(page, "conflict");
  await button(page, "Merge into my draft").click();
  await expect(page.getByText("Argo CD manages this, as part of shop.")).toBeVisible();
  await save(page);
  const merged = { envelope: { maxSessions: 3 }, nodes: [{ delay: { duration: "5m" } }] };
  expect((await get("workflow nightly")).spec).toMatchObject(merged);

  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export").click()]);
  expect(await readFile(await download.path(), "utf8")).toContain("# Let the caches settle.");

  await test.step("a text too long for an annotation is saved without it, and kubectl can still apply it", async () => {
    const node = (at: number) => `{name: n${at}, task: {command: [echo, ${"x".repeat(15_000)}]}}`;
    const long = `# Long.\n${manifest("Workflow", "long", `{nodes: [${Array.from({ length: 9 }, (_, at) => node(at))}]}`)}`;
    await openFile(page, long);
    await save(page);
    await expect(page.getByText("could not keep its comments")).toBeVisible();
    await apply(long);
  });

  await link(page, "All workflows").click();
  await expect(page.getByRole("row", { name: "nightly" })).toContainText("Argo CD");
  await inspect(page, "workflows");
});

test("a draft lands in the editor unsaved, as one change", async ({ as }) => {
  await run(variable("REMIT_BIN"), ["catalog", "install", "drafting"]);
  const worker = { type: "model", model: "scripted", endpoint: variable("REMIT_TEST_MODEL") };
  const patch = [{ op: "replace", path: "/spec/worker", value: worker }];
  await kubectl(`patch agentrole drafting-supervisor --type json -p ${JSON.stringify(patch)}`);

  const page = await as("eve", "/workflows/_new");
  await button(page, "Draft").click();
  await field(page, "Goal").fill("Write a release note, and post it once it is approved");
  await button(page, "Draft it").click();
  await expect(page.getByRole("dialog")).toContainText("passed: the revised note is posted");
  await inspect(page, "draft");
  await button(page, "Put it in the editor").click();
  await expect(box(page, "review")).toBeVisible();
  await expect(get("workflow notes")).rejects.toThrow("NotFound");
  await button(page, "Undo").click();
  await expect(box(page, "review")).toHaveCount(0);
});

test("a catalog's role is edited, compared and reset", async ({ as }) => {
  await run(variable("REMIT_BIN"), ["catalog", "install", "announce"]);
  const page = await as("eve", "/roles");
  await expect(link(page, "announce-writer")).toBeVisible();
  await inspect(page, "roles");
  await link(page, "announce-writer").click();
  await expect(page.getByText("As in the catalog")).toBeVisible();
  const original = (await get("agentrole announce-writer")).spec;

  const opinion = (name: string) => page.getByRole("group", { name: `Opinion ${name}` });
  await field(page, "Mission").fill("Say what is new.");
  await field(opinion("no-hype"), "Guidance").fill("Stay calm.");
  await opinion("no-decoration").getByRole("switch").click();
  await button(page, "Add an opinion").click();
  const added = page.getByRole("group", { name: "New opinion" });
  await field(added, "Title").fill("Be brief");
  await field(added, "Guidance").fill("Two sentences will do.");
  await button(added, "Add").click();
  await save(page);
  await inspect(page, "role");
  expect((await get("agentrole announce-writer")).spec).toMatchObject({
    mission: "Say what is new.",
    opinions: [{ guidance: "Stay calm.", origin: "org" }, { enabled: false }, {}, { name: "be-brief" }],
  });

  await button(opinion("no-hype"), "Reset to the catalog's").click();
  await button(page, "Compare").click();
  await expect(page.getByRole("dialog")).toContainText("Say what is new.");
  await expect(page.getByRole("dialog")).not.toContainText("Stay calm.");
  await button(page, "Reset the whole role and save").click();
  await expect(page.getByText("As in the catalog")).toBeVisible();
  expect((await get("agentrole announce-writer")).spec).toEqual(original);
});

test("remit ui opens by its link alone, on the cluster and on this machine", async ({ visit }) => {
  const folder = await mkdtemp(join(variable("HOME"), "definitions-"));
  const pause = manifest("Workflow", "pause", "{nodes: [{name: rest, delay: {duration: 1s}}]}");
  await Promise.all([writeFile(join(folder, "pause.yaml"), pause), apply(pause)]);

  for (const site of [[], ["--local", folder]]) {
    const ui = spawn(variable("REMIT_BIN"), ["ui", "--no-open", ...site], { stdio: ["ignore", "pipe", "inherit"] });
    try {
      const [address] = await once(createInterface(ui.stdout), "line");
      const page = await visit(new URL(address).origin);
      await expect(page.getByText("Open the link that remit ui printed")).toBeVisible();
      await page.goto(address);
      await button(page, "Start a run").click();
      await page.getByRole("dialog").getByLabel("Workflow").selectOption("pause");
      await button(page, "Start").click();
      await expect(phase(page)).toHaveText("Succeeded");
    } finally {
      ui.kill();
    }
  }
});
