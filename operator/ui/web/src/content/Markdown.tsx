import { type ComponentProps, memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import "./content.css";
import { Code } from "./Value";

const MAX_MARKS_IN_BLOCK = 1000;
const DEEP_LINE = /^\uFEFF?[ \t>*+\d.)-]{200}/m;

/** The parser recurses on nested blocks, and takes quadratic time over the marks within one. */
function isTangled(text: string): boolean {
  const marks = (block: string) => block.replace(/[^*_~[\]]+/g, "").length;
  return DEEP_LINE.test(text) || text.split(/\n[ \t\r]*\n/).some((block) => marks(block) > MAX_MARKS_IN_BLOCK);
}

/** Only a whole web address is kept, so that no link can lead to a script or to one of Remit's own routes. */
function outward(url: string): string | undefined {
  return /^https?:\/\//i.test(url) ? url : undefined;
}

function Anchor({ href, children }: ComponentProps<"a">) {
  return href ? (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );
}

/** All are of one rank in the page's outline, whatever the author chose. */
const heading =
  (size: string) =>
  ({ children }: ComponentProps<"h3">) => <h3 className={size}>{children}</h3>;

const components: Components = {
  a: Anchor,
  // Loading an image would tell its host who is reading, and whatever the agent has put in its address.
  img: ({ src, alt }) => <Anchor href={src}>[Image: {alt || "no description"}]</Anchor>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
  h1: heading("major"),
  h2: heading("minor"),
  h3: heading(""),
  h4: heading(""),
  h5: heading(""),
  h6: heading(""),
};

/** Markdown that nobody vouches for. Its HTML is shown as text, and it loads nothing. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  if (isTangled(text)) return <Code text={text} />;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components} urlTransform={outward}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
