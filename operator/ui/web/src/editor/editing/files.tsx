import { FolderOpen } from "lucide-react";
import { useRef } from "react";
import { Button } from "../../components/Button";
import { documentsOf, MAX_BYTES } from "../yaml/text";

export function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.yaml` }).click();
  URL.revokeObjectURL(href);
}

interface Props {
  kind: string;
  onOpen: (text: string, note: string) => void;
  onRefuse: (why: string) => void;
}

export function OpenFile({ kind, onOpen, onRefuse }: Props) {
  const input = useRef<HTMLInputElement>(null);

  async function open(file: File) {
    if (file.size > MAX_BYTES) throw new Error("it is larger than 1 MiB");
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await file.arrayBuffer());
    const [first, ...others] = documentsOf(text, kind);
    if (first === undefined) throw new Error(`it holds no ${kind}`);
    const part =
      others.length > 0
        ? `the first ${kind} of ${others.length + 1} in `
        : first === text
          ? ""
          : `only the ${kind} of `;
    onOpen(first, `Opened ${part}${file.name}.`);
  }

  function choose(element: HTMLInputElement) {
    const file = element.files?.[0];
    if (!file) return;
    open(file).catch((error: Error) =>
      onRefuse(
        `${file.name} cannot be opened: ${error instanceof TypeError ? "it is not UTF-8 text" : error.message}.`,
      ),
    );
    element.value = "";
  }

  return (
    <>
      <Button icon={FolderOpen} onClick={() => input.current?.click()}>
        Open a file
      </Button>
      <input ref={input} hidden type="file" accept=".yaml,.yml,.json" onChange={({ target }) => choose(target)} />
    </>
  );
}
