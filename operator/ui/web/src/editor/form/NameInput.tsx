import { type ComponentProps, useState } from "react";

interface Props extends ComponentProps<"input"> {
  value: string;
  onCommit: (name: string) => void;
}

/** A name that others refer to. It changes on Enter or on leaving, since half a name may well be another's. */
export function NameInput({ value, onCommit, ...input }: Props) {
  const [typed, setTyped] = useState<string>();
  function commit() {
    if (typed !== undefined && typed.trim() !== value) onCommit(typed.trim());
    setTyped(undefined);
  }
  return (
    <input
      {...input}
      data-pending={typed === undefined ? undefined : true}
      spellCheck={false}
      value={typed ?? value}
      onChange={({ target }) => setTyped(target.value)}
      onBlur={commit}
      onKeyDown={({ key }) => (key === "Enter" ? commit() : key === "Escape" && setTyped(undefined))}
    />
  );
}
