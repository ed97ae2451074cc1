import type { Page } from "@playwright/test";
import { createServer } from "node:http";
import { apply, get, listen, manifest, project, start, variable } from "./support/cluster";
import { box, button, expect, field, inspect, link, phase, PHONE, tab, test } from "./support/test";

test.describe.configure({ mode: "serial" });

const CODER = `
  mission: Make it greet.
  outputs: [{name: summary, kind: markdown}]
  successCriteria: [{name: brief, statement: The summary is brief., check: size(outputs.summary) < 99}]
  permissions: {tools: {allow: [ask, edit]}}
  requires: {capabilities: [WriteFiles]}
  worker:
    type: claude-code
    model: claude-sonnet-5-5
    endpoint: ${variable("REMIT_TEST_MODEL")}
    apiKeyRef: {name: claude-code}`;

const location = { physicalLocation: { artifactLocation: { uri: "greet.sh" }, region: { startLine: 1 } } };
const finding = { ruleId: "SC2148", level: "warning", message: { text: "It has no shebang." }, locations: [location] };
const SARIF = JSON.stringify({ version: "2.1.0", runs: [{ tool: { driver: { name: "lint" } }, results: [finding] }] });

/** Anything that a page runs or loads from these files calls it. */
const calls: unknown[] = [];
const trap = createServer(({ url }, response) => response.end(void calls.push(url)));

function hostile(at: string) {
  const script = `<script>fetch("${at}/script"); alert("ran")</script>`;
  return {
    "report.md": `# Findings\n\n${script}<img src="${at}/tag" onerror="alert(1)">\n\n![pixel](${at}/image) [run me](javascript:alert(1))`,
    "page.html": `<!doctype html><h1>Coverage</h1>${script}<img src="${at}/html"><link rel="stylesheet" href="${at}/css">`,
    "chart.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="320" height="120" onload="alert(1)">${script}
      <rect width="320" height="120" fill="teal"/><image href="${at}/svg"/></svg>`,
  };
}

function ship(files: Record<string, string>) {
  const write = ([name, text]: [string, string]) => `echo ${btoa(text)} | base64 -d > site/${name}`;
  const script = ["cd $REMIT_OUTPUT", "mkdir site", ...Object.entries(files).map(write), "seq 2000 > notes"].join("; ");
  return `
    workspace: {mode: Branch, repository: "${variable("REMIT_TEST_REPOSITORY")}", credentialsRef: {name: git}}
    questions: {approvers: {groups: ["oidc:leads"]}}
    nodes:
      - {name: edit, agent: {role: coder}}
      - name: check
        task: {command: [sh, -ec, '${script}'], outputs: [{name: site, kind: directory}, {name: notes, kind: text}]}
      - name: review
        with: {notes: nodes.check.outputs.notes}
        approval: {revise: {to: check, max: 1}}`;
}

const decision = (page: Page) => page.locator("#decision");
const reviewOf = (run: string, node: string) => `/runs/${run}/review?${new URLSearchParams({ project, node })}`;

/** Runs in a browser, and gives the bytes of a short video. */
async function film(): Promise<string> {
  const canvas = Object.assign(document.createElement("canvas"), { width: 160, height: 90 });
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm; codecs=vp8" });
  const parts: Blob[] = [];
  recorder.ondataavailable = ({ data }) => parts.push(data);
  recorder.start(50);
  while (new Blob(parts).size < 300) {
    canvas.getContext("2d")?.fillRect(0, 0, parts.length + 1, 90);
    await new Promise(requestAnimationFrame);
  }
  await new Promise((stopped) => ((recorder.onstop = stopped), recorder.stop()));
  return String.fromCharCode(...new Uint8Array(await new Blob(parts).arrayBuffer()));
}

test.beforeAll(async ({ browser }) => {
  const studio = await browser.newPage();
  const video = await studio.evaluate(film).finally(() => studio.close());
  const files = { ...hostile(`http://127.0.0.1:${await listen(trap)}`), "lint.sarif": SARIF, "tour.webm": video };
  const mender = `{mission: Judge., worker: {type: command, command: [sh, -c, 'cd $REMIT_OUTPUT; echo ASK > verdict; echo It needs a person. > reason']}}`;
  await apply(manifest("AgentRole", "coder", CODER), manifest("AgentRole", "mender", mender));
  await start("ship", ship(files));
  await start(
    "flaky",
    `
    envelope: {maxNodeExecutions: 2}
    topUp: {}
    nodes:
      - name: test
        recovery: [{classes: [Logic], supervisor: {role: mender}}]
        task: {command: [sh, -c, '[ $REMIT_ATTEMPT = 2 ] || { echo the disk is full >&2; exit 1; }']}`,
  );
});

test("an agent's thoughts and calls are seen as it works, and its question is answered", async ({ as }) => {
  const [watcher, ann] = [await as("eve", "/runs/ship?node=edit&tab=log"), await as("ann", "/inbox")];
  const log = watcher.getByRole("group", { name: "Log" });
  await expect(log.locator("[data-kind=thinking]")).toContainText("Nobody named a language.");
  await expect(ann.getByRole("listitem").filter({ hasText: "edit in ship" })).toContainText("In which language?");
  await expect(ann.getByRole("listitem").filter({ hasText: "test in flaky" })).toContainText("Dead letter");
  await inspect(ann, "inbox");

  await link(ann, "edit in ship").click();
  await field(ann, "Your answer").fill("In Welsh.");
  await button(ann, "Answer").click();
  await expect(decision(ann)).toContainText("Your answer has been passed on.");
  await expect(log.locator("[data-kind=toolCall]", { hasText: "Shwmae" })).toBeVisible();
  await expect(box(watcher, "edit").getByLabel("Succeeded")).toBeVisible();
  await inspect(watcher, "run-agent");
  await tab(watcher, "Overview").click();
  await expect(watcher.getByRole("list", { name: "Criteria" })).toHaveText("brief passed");
  await expect(watcher.getByRole("meter", { name: "Tokens" })).not.toHaveAttribute("aria-valuenow", "0");
  await expect(phase(watcher)).toHaveText("Awaiting approval");
});

test("a review has all the evidence, and nothing in it runs or loads", async ({ as }) => {
  const page = await as("ann", reviewOf("ship", "review"));
  await expect(page.getByText("2 of 2 receipts verified")).toBeVisible();
  await expect(page.getByText(/1999\s+2000/), "a value that status has no room for").toBeAttached();
  await expect(page.locator("#changes")).toContainText(/\+echo Shwmae.*It has no shebang/);
  await expect(page.locator("#changes")).toContainText("Diff verified");
  await expect(decision(page)).toContainText("Done again from check");
  await expect(page.locator("#findings")).toContainText("greet.sh:1");
  await expect(page.locator("#reports strong", { hasText: "Welsh" })).toBeVisible();
  await expect(page.locator("#media video")).toHaveJSProperty("videoWidth", 160);

  await expect(page.locator("#reports")).toContainText("<script>");
  await expect(link(page, "run me")).toHaveCount(0);
  await expect(page.frameLocator("#reports iframe").getByRole("heading")).toHaveText("Coverage");
  const picture = page.getByRole("img", { name: "site/chart.svg" });
  await picture.scrollIntoViewIfNeeded();
  await expect(picture).toHaveJSProperty("naturalWidth", 320);
  await inspect(page, "review");

  // Each is as harmless when it is opened by itself, and has no origin.
  for (const address of [await picture.getAttribute("src"), await page.locator("iframe").getAttribute("src")]) {
    await page.goto(address ?? "");
    expect(await page.evaluate(() => origin)).toBe("null");
  }
  expect(calls).toEqual([]);
});

test("on a phone, evidence that has changed cannot be approved until it has been seen", async ({ as }) => {
  const ann = await as("ann", reviewOf("ship", "review"), PHONE);
  // This page does not learn of the change, so only the server can refuse it.
  const cutOff = await as("ann", "/inbox");
  await cutOff.route("**/runs/ship/events", (route) => route.abort());
  await link(cutOff, "review in ship").click();
  const sam = await as("sam", reviewOf("ship", "review"));
  for (const page of [ann, cutOff]) await expect(button(page, "Approve")).toBeEnabled();

  await field(sam, "Comment").fill("Check it again.");
  await button(sam, "Send back").click();
  await expect(decision(ann)).toContainText(/evidence has changed.*sam@example.com sent the work back.*from check/);
  await expect(button(ann, "Approve")).toBeDisabled();
  await inspect(ann, "review-phone");
  await button(cutOff, "Approve").click();
  await expect(decision(cutOff)).toContainText("The evidence has changed since you opened this page");
  expect((await get("wfr ship")).status.phase).toBe("AwaitingApproval");

  await button(ann, "Show the new evidence").tap();
  await button(ann, "Approve").tap();
  await link(ann, "Watch the run").tap();
  await expect(phase(ann)).toHaveText("Succeeded");
  await inspect(ann, "run-phone");
});

test("a dead letter is retried, the envelope is topped up, and both are counted", async ({ as }) => {
  const page = await as("ann", "/runs/flaky?view=supervision");
  await expect(page.getByRole("tabpanel", { name: "Supervision" })).toContainText("It needs a person.");
  await link(page, "Review").click();
  await expect(page.locator(".card", { hasText: "What went wrong" })).toContainText("the disk is full");
  await inspect(page, "dead-letter");
  await button(page, "Retry").click();
  await link(page, "Back to the inbox").click();
  await link(page, "run:envelope in flaky").click();
  await page.getByLabel("More attempts", { exact: true }).fill("1");
  await inspect(page, "top-up");
  await button(page, "Top up").click();
  await link(page, "Watch the run").click();
  await expect(phase(page)).toHaveText("Succeeded");
  await box(page, "test").click();
  await tab(page, "Attempts").click();
  await expect(page.getByRole("tabpanel", { name: "Attempts" })).toContainText(
    /Attempt 2.*Attempt 1.*the disk is full/,
  );

  await link(page, "Statistics").click();
  await expect(page.getByRole("row", { name: "flaky" }).getByRole("cell").nth(3), "recovered").toHaveText("100%");
  await button(page, "ship").click();
  await expect(page.getByText("3 decisions")).toBeVisible();
  await inspect(page, "statistics");
});

test("Runners are shown with their health, and capabilities with their last use", async ({ as }) => {
  await apply(manifest("RunnerBinding", "warm", "{pool: {maxPods: 2}}"), manifest("RunnerBinding", "laptop", "{}"));
  const page = await as("eve", "/runners");
  const card = (name: string) => page.locator(".card", { has: page.getByRole("heading", { name }) });
  await expect(card("warm")).toContainText(/Ready.*0 of 2/);
  await expect(card("laptop")).toContainText("Unpaired");
  await expect(card("Pods")).toContainText(/Write files.*Used .*, in ship/);
  await inspect(page, "runners");
});
