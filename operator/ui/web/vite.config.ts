import react from "@vitejs/plugin-react";
import { gzipSync } from "fflate";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";

/** `npm run dev` passes the API on to the `remit ui` that printed this link. */
function proxyTo(link: URL) {
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
  return { "/api": { target: link.origin, changeOrigin: true, headers } };
}

/** The binaries keep text only as gzip. Node's own zlib is not used, since its bytes differ between machines. */
const gzipped: Plugin = {
  name: "gzipped",
  writeBundle({ dir = "" }) {
    const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((it) => /\.(js|css)$/.test(it));
    for (const path of names.map((name) => join(dir, name))) {
      writeFileSync(`${path}.gz`, gzipSync(readFileSync(path), { level: 9, mtime: 0 }));
      rmSync(path);
    }
  },
};

const link = process.env.REMIT_UI_LINK;

export default defineConfig({
  plugins: [react(), gzipped],
  // The server puts a new nonce here for each request. The editor's own styles need it.
  html: { cspNonce: "__CSP_NONCE__" },
  build: {
    outDir: "../dist",
    emptyOutDir: true,
    // The content security policy allows no inline script, and no font as a data URL.
    modulePreload: { polyfill: false },
    assetsInlineLimit: 0,
    // The first releases with `light-dark()`, on which the themes rest.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: "licenses.txt" },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 600,
    // Libraries carry hints for React's compiler and for servers, neither of which is in use.
    rolldownOptions: { onwarn: (warning, warn) => void (warning.code === "MODULE_LEVEL_DIRECTIVE" || warn(warning)) },
  },
  server: { proxy: link ? proxyTo(new URL(link)) : {} },
  // CI runs these on what time the other tests leave.
  test: { include: ["src/**/*.test.{ts,tsx}"], testTimeout: 300_000 },
});
