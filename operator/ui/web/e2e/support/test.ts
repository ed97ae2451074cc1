import { AxeBuilder } from "@axe-core/playwright";
import { type BrowserContext, type BrowserContextOptions, test as base, expect, type Page } from "@playwright/test";
import { type Dashboard, withDashboard } from "./dashboard";
import type { Person } from "./provider";

export { expect };

export const PHONE = { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true };

interface Fixtures {
  /** A browser of its own. The test fails if a page there throws, opens an alert, or asks anything of another site. */
  visit: (url: string, options?: BrowserContextOptions) => Promise<Page>;
  /** The same at this address of the dashboard, for a person who signs in unless they have already. */
  as: (person: Person, path: string, options?: BrowserContextOptions) => Promise<Page>;
}

const sessions = new Map<Person, BrowserContextOptions["storageState"]>();

export const test = base.extend<Fixtures, { dashboard: Dashboard }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  dashboard: [({}, provide) => withDashboard(provide), { scope: "worker" }],

  async visit({ browser, dashboard }, provide) {
    const contexts: BrowserContext[] = [];
    const faults: string[] = [];
    await provide(async (url, options) => {
      const { origin } = new URL(url);
      const context = await browser.newContext({ baseURL: origin, ...options });
      contexts.push(context);
      const page = await context.newPage();
      const isOwn = (address: string) => [origin, dashboard.issuer, "null"].includes(new URL(address).origin);
      // What an agent wrote may try anything. The browser reports its requests here before its policy blocks them.
      const isOutput = (address: string) => address.includes("/artifacts/");
      page.on("request", (it) => {
        if (!isOutput(it.frame().url()) && !isOwn(it.url())) faults.push(`it asked for ${it.url()}`);
      });
      page.on("console", (it) => {
        if (!isOutput(it.location().url) && it.text().includes("Content Security Policy")) faults.push(it.text());
      });
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on("dialog", (it) => {
        if (it.type() !== "beforeunload") faults.push(`an alert said ${it.message()}`);
        void it.accept();
      });
      await page.goto(url);
      return page;
    });
    for (const context of contexts) await context.close();
    expect(faults).toEqual([]);
  },

  async as({ visit, dashboard }, provide) {
    await provide(async (person, path, options) => {
      const page = await visit(dashboard.url + path, { storageState: sessions.get(person), ...options });
      if (!sessions.has(person)) {
        await signIn(page, person);
        await expect(button(page, "Sign out")).toBeVisible();
        sessions.set(person, { cookies: await page.context().cookies(), origins: [] });
      }
      return page;
    });
  },
});

export async function signIn(page: Page, person: Person) {
  await link(page, "Sign in").click();
  await page.getByLabel("Login").fill(person);
  await button(page, "Continue").click();
}

type Scope = Pick<Page, "getByRole">;

export const button = (scope: Scope, name: string | RegExp) => scope.getByRole("button", { name, exact: true });
export const link = (scope: Scope, name: string | RegExp) => scope.getByRole("link", { name, exact: true });
export const tab = (scope: Scope, name: string) => scope.getByRole("tab", { name });
export const field = (scope: Scope, name: string) => scope.getByRole("textbox", { name, exact: true });
export const phase = (page: Page) => page.getByRole("status", { name: "Phase of the run" });
/** A node's box in either graph. */
export const box = (page: Page, path: string) => page.locator(`.react-flow__node[data-id="${path}"]`);

/** Checks that the page is accessible in both themes and no wider than its window, and keeps a picture of each. */
export async function inspect(page: Page, name: string) {
  await expect(page.getByRole("status").filter({ hasText: /^Loading$/ })).toHaveCount(0);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ iframes: false, resultTypes: ["violations"] });
    // The themes differ only in their colours.
    const { violations } = await (colorScheme === "dark" ? axe.withRules("color-contrast") : axe).analyze();
    const found = violations.flatMap(({ id, nodes }) => nodes.map((it) => `${id}: ${it.html}: ${it.failureSummary}`));
    expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
    await page.screenshot({ path: `${test.info().project.outputDir}/${name}-${colorScheme}.png`, fullPage: true });
  }
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  expect.soft(width, `the width of ${name}`).toBeLessThanOrEqual(page.viewportSize()?.width ?? 0);
}
