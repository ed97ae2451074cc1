import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Markdown } from "./Markdown";

const html = (text: string) => renderToStaticMarkup(<Markdown text={text} />);

test("HTML is shown as text", () => {
  const shown = html('<script>alert(1)</script>\n\n<img src="x" onerror="alert(1)">');
  expect(shown).toContain("&lt;script&gt;");
  expect(shown).not.toMatch(/<script|<img/);
});

test("an image is a link, and is not loaded", () => {
  const shown = html("![chart](https://example.com/a.png)");
  expect(shown).toContain("[Image: chart]");
  expect(shown).not.toContain("src=");
});

test.each(["javascript:alert(1)", "JaVa&#115;cript:alert(1)", "data:text/html,x", "/auth/login", "//example.com"])(
  "a link to %s is plain text",
  (url) => expect(html(`[here](${url})`)).toContain("<span>here</span>"),
);

test("a web link opens elsewhere and tells nothing of where it came from", () => {
  expect(html("[here](https://example.com)")).toMatch(/<a href="https:\/\/example.com".* rel="noopener noreferrer/);
});

test.each([
  ["quotes", `${">".repeat(5000)}a`],
  ["lists", `${"1. - ".repeat(2000)}a`],
  ["emphasis", `a ${"*".repeat(5000)}a${"*".repeat(5000)}`],
])("%s nested too deeply to parse are shown as written", (_, text) => expect(html(text)).toMatch(/^<pre/));

test("the deepest quote that is parsed can be drawn", () => {
  expect(html(`${">".repeat(199)}a`)).toContain("<p>a</p>");
});
