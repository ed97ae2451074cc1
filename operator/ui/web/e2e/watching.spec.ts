import type { Locator, Page } from "@playwright/test";
import { apply, get, kubectl, latch, manifest, project, runOf, start } from "./support/cluster";
import { box, button, expect, field, inspect, link, phase, PHONE, tab, test } from "./support/test";

const elements = (page: Page) => page.locator("*").count();

/** Rows are measured as they appear, which may cut a scroll short. */
const scroll = (list: Locator, key: string, until: string) =>
  expect(async () => {
    await list.press(key);
    await expect(list).toContainText(until, { timeout: 3000 });
  }).toPass();

test("an empty project, another project and a missing run each say what they are", async ({ as }) => {
  const page = await as("eve", "/");
  await expect(page.getByText("No runs yet")).toBeVisible();
  await inspect(page, "runs-empty");

  await button(page, `Project: ${project}`).click();
  await field(page, "Namespace").fill("default");
  await field(page, "Namespace").press("Enter");
  await expect(page.getByRole("alert")).toContainText(/You do not have access.*oidc:eve@example.com/);
  await button(page, "Project: default").click();
  await inspect(page, "projects");
  await button(page, project).click();
  await expect(page.getByText("No runs yet")).toBeVisible();

  await page.goto("/runs/absent");
  await expect(page.getByRole("alert")).toContainText(/Not found.*no run named absent/);
});

test("a run is started from a form, suspended, resumed, cancelled, retried and read once deleted", async ({ as }) => {
  const inner = "{nodes: [{name: work, task: {command: [echo, worked]}}]}";
  const outer = `
    inputSchema:
      type: object
      required: [topic]
      properties: {topic: {type: string, description: What it is about.}, depth: {enum: [quick, deep], default: quick}}
    nodes:
      - {name: part, subworkflow: {workflow: inner}}
      - {name: hold, delay: {duration: 1h}}`;
  await apply(manifest("Workflow", "inner", inner), manifest("Workflow", "outer", outer));
  const page = await as("eve", "/runs?workflow=outer");
  await button(page, "Start a run").click();
  await button(page, "Start").click();
  await expect(page.getByRole("alert")).toHaveText("This is required.");
  await page.getByLabel("Topic").fill("Tides");
  await field(page, "Name of the run").fill("tides");
  await inspect(page, "start");
  await button(page, "Start").click();

  await button(page, "Suspend").click();
  await expect(page.getByText("This run is suspended")).toBeVisible();
  expect((await get("wfr tides")).spec).toMatchObject({ input: { topic: "Tides", depth: "quick" }, suspend: true });
  await button(page, "Resume").click();
  await expect(box(page, "hold")).toContainText("Waiting");
  await button(page, "Cancel").click();
  await button(page, "Cancel the run").click();
  await expect(phase(page)).toHaveText("Cancelled");

  await box(page, "hold").click();
  await button(page, "Retry from here").click();
  await button(page, "Start the retry").click();
  await expect(page.getByText("retrying tides")).toBeVisible();
  await expect(box(page, "hold")).toContainText("Waiting");
  await page.goto(`${page.url()}&node=part.work`);
  await expect(box(page, "part.work")).toContainText("Reused");
  await inspect(page, "run-subworkflow");
  await button(page, "Close part").click();
  await expect(box(page, "part.work")).toHaveCount(0);

  await kubectl("delete wfr tides");
  await expect(async () => {
    await page.goto("/runs?deleted=true");
    await link(page, "tides").click({ timeout: 10_000 });
  }).toPass();
  await expect(phase(page)).toHaveText("Cancelled");
  await page.goto(`${page.url()}&node=part.work&tab=log`);
  await expect(page.getByRole("group", { name: "Log" })).toContainText("worked");
});

test("the list of runs is paged and filtered, and follows their changes", async ({ as }) => {
  const names = Array.from({ length: 52 }, (_, at) => `many-${at + 10}`);
  const runs = names.map((name) => runOf("many", name));
  await kubectl(
    "create -f -",
    [manifest("Workflow", "many", "{nodes: [{name: gate, approval: {}}]}"), ...runs].join("---\n"),
  );
  const page = await as("eve", "/runs?workflow=many");
  await page.getByLabel("Phase").selectOption("Waiting for a person");
  // The address changes before the page does, and a click in between lands on a button that has just been disabled.
  await expect(page.getByLabel("Phase")).toHaveValue("AwaitingApproval,DeadLettered");
  await expect(page.getByText("1 to 50 of 52")).toBeVisible();
  await button(page, "Older runs").click();
  await expect(page.getByRole("link", { name: /^many-/ })).toHaveText(["many-11", "many-10"]);
  await kubectl('patch wfr many-10 --type merge -p {"spec":{"cancel":true}}');
  await expect(page.getByText("51 to 51 of 51")).toBeVisible();

  await page.getByLabel("Phase").selectOption("Any phase");
  await page.getByLabel("Search runs").fill("y-1");
  await expect(page.getByText("1 to 10 of 10")).toBeVisible();
  await expect(page.getByRole("row", { name: "many-10" })).toContainText("Cancelled");
  await inspect(page, "runs");
  await page.setViewportSize(PHONE.viewport);
  await inspect(page, "runs-phone");
});

test("a run of 1,000 instances keeps the document small, and each can be reached", async ({ as }) => {
  await start(
    "wide",
    "{nodes: [{name: each, loop: {count: 1000, parallel: 100}}, {name: step, inside: each, join: {}}]}",
  );
  const page = await as("eve", "/runs/wide?node=each");
  await expect(phase(page)).toHaveText("Succeeded");
  await expect(box(page, "each")).toContainText("1,000 of 1,000 done");
  await expect(page.locator(".react-flow__node")).toHaveCount(2);
  await page.getByLabel("Iteration 500: Succeeded").click();
  await expect(box(page, "each[500].step")).toBeVisible();

  await tab(page, "Timeline").click();
  const timeline = page.getByRole("group", { name: "Instances" });
  await expect(timeline).toContainText("each[0].step");
  await scroll(timeline, "End", "each[999].step");
  expect(await elements(page)).toBeLessThan(1500);
  await inspect(page, "timeline");
});

test("a log of 100,000 lines keeps the document small, and has no gap after a break", async ({ as }) => {
  const half = await latch();
  const script = `seq -f "line %g." 50000; ${half.wait}; seq -f "line %g." 50001 100000`;
  await start("loud", `{nodes: [{name: print, task: {command: [bash, -c, '${script}']}}]}`);
  const page = await as("eve", "/runs/loud?node=print&tab=log");
  const log = page.getByRole("group", { name: "Log" });
  await expect(log).toContainText("line 50000.");

  // A hidden tab gives up its connections.
  const hide = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await hide(true);
  half.open();
  await kubectl("wait wfr/loud --for jsonpath={.status.phase}=Succeeded --timeout 3m");
  await hide(false);
  await expect(phase(page)).toHaveText("Succeeded");
  await expect(log).toContainText("line 100000.");
  await page.getByLabel("Kind of entry").selectOption("Output");
  await expect(page.getByText(/^100,000 of [\d,]+ lines · complete/)).toBeVisible();
  expect(await elements(page)).toBeLessThan(1500);

  await scroll(log, "Home", "line 1.");
  await page.getByLabel("Search the log").fill("line 77777");
  await expect(log.locator(".log-line")).toHaveText([/line 77777\./]);
});
