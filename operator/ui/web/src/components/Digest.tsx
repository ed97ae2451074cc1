import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./Button";

/** The start of a digest or a commit's id, with a button that copies all of it. */
export function Digest({ value }: { value: string }) {
  const [copied, setCopied] = useState(false);
  const short = value.replace("sha256:", "").slice(0, 12);
  return (
    <span className="digest" title={value} onBlur={() => setCopied(false)}>
      <code>{short}</code>
      {/* Only a secure context has a clipboard. */}
      {"clipboard" in navigator && (
        <IconButton
          icon={copied ? Check : Copy}
          label={copied ? "Copied" : `Copy ${short}`}
          onClick={() => void navigator.clipboard.writeText(value).then(() => setCopied(true))}
        />
      )}
    </span>
  );
}
