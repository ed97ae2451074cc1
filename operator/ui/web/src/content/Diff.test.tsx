import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import type { Finding } from "../api/types";
import { Diff, revealed } from "./Diff";

const text = `diff --git a/a.sh b/a.sh
--- a/a.sh
+++ b/a.sh
@@ -1,3 +1,3 @@
 first
-old
+new
 last
`;

test.each([
  ["a.sh", "b.sh"],
  ["/tmp/7/workspace/a.sh", "/tmp/7/workspace/vendor/a.sh"],
])("a finding in %s stands under the new line that it names, and one in %s does not", (own, other) => {
  const finding = (file: string, message: string): Finding => ({
    node: "scan",
    tool: "scan",
    level: "error",
    file,
    line: 2,
    message,
  });
  const html = renderToStaticMarkup(
    <Diff text={text} findings={[finding(own, "Unquoted"), finding(other, "Elsewhere")]} />,
  );
  expect(html.match(/-old|\+new|Unquoted|Elsewhere| last/g)).toEqual(["-old", "+new", "Unquoted", " last"]);
});

test("characters that reorder code are spelled out", () => {
  expect(revealed("ok \u202e} é")).toBe("ok ⟨U+202E⟩} é");
});

test("so is what ends a line for a compiler and not on the page, but for CRLF", () => {
  expect(revealed("\t# a\rb()\u2028c()\r")).toBe("\t# a⟨U+000D⟩b()⟨U+2028⟩c()\r");
});

test.each([
  ["between files", text],
  ["within a hunk", text.replace(" last\n", "")],
])("a diff that was cut %s says so first", (_, start) => {
  const html = (diff: string) => renderToStaticMarkup(<Diff text={diff} />);
  const cut = `${start}\\ The diff is cut here; \`remit fetch\` gives the whole commit.\n`;
  expect(html(cut).match(/end is missing|cut here|\+new/g)).toEqual(["end is missing", "+new"]);
  expect(html(start)).not.toContain("end is missing");
});
