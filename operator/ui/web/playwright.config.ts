import { defineConfig } from "@playwright/test";
import { execFileSync } from "node:child_process";

/** `tests/run cluster browser` runs these. Only a test that fails waits for as long as it may. */
export default defineConfig({
  testDir: "e2e",
  outputDir: process.env.REMIT_TEST_RESULTS,
  reporter: "list",
  workers: 1,
  maxFailures: 1,
  timeout: 900_000,
  expect: { timeout: 180_000 },
  use: {
    actionTimeout: 180_000,
    viewport: { width: 1440, height: 900 },
    contextOptions: { reducedMotion: "reduce" },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
      // No name resolves, so nothing can leave this machine.
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
});
