import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

/** `npm run dev` passes the API on to the `remit ui` that printed this link. */
function proxyTo(link: URL) {
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
  return { "/api": { target: link.origin, changeOrigin: true, headers } };
}

const link = process.env.REMIT_UI_LINK;

export default defineConfig({
  plugins: [react()],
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
  },
  server: { proxy: link ? proxyTo(new URL(link)) : {} },
  test: { include: ["src/**/*.test.{ts,tsx}"] },
});
