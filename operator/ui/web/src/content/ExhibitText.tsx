import { useQuery } from "@tanstack/react-query";
import { Refusal, unreachable } from "../api/error";
import type { Exhibit, Finding, RunRef } from "../api/types";
import { exhibitUrl } from "../api/urls";
import { Loaded } from "../components/Loaded";
import { Notice } from "../components/Notice";
import { bytes } from "../format/numbers";
import { Diff } from "./Diff";
import { Markdown } from "./Markdown";
import { Code, parsed, Value } from "./Value";

const MAX_DIFF_BYTES = 4 << 20;
const MAX_TEXT_BYTES = 1 << 20;
/** Longer Markdown is shown as it is written, since parsing it would hold up the page. */
const MAX_MARKDOWN_BYTES = 128 << 10;

interface Props {
  run: RunRef;
  exhibit: Exhibit;
  findings?: Finding[];
}

export function ExhibitText({ run, exhibit, findings }: Props) {
  const { media, size } = exhibit;
  const url = exhibitUrl(run, exhibit);
  const limit = media === "diff" ? MAX_DIFF_BYTES : MAX_TEXT_BYTES;
  const text = useQuery({
    queryKey: ["exhibit", url],
    async queryFn() {
      const headers = size > limit ? { range: `bytes=0-${limit - 1}` } : undefined;
      const response = await fetch(url, { headers }).catch(unreachable);
      if (!response.ok) throw await Refusal.of(response);
      return response.text();
    },
    // Its address is its digest.
    staleTime: Infinity,
  });

  function draw(content: string) {
    if (media === "diff") return <Diff text={content} findings={findings} />;
    if (media === "markdown" && size <= MAX_MARKDOWN_BYTES) return <Markdown text={content} />;
    const value = media === "json" ? parsed(content) : undefined;
    return value === undefined ? <Code text={content} /> : <Value value={value} />;
  }

  return (
    <>
      {size > limit && (
        <Notice tone="warn">
          Only the first {bytes(limit)} of {bytes(size)} are shown. Download it to read the rest.
        </Notice>
      )}
      <Loaded query={text}>{draw}</Loaded>
    </>
  );
}
