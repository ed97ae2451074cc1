import { useSearchParams } from "react-router";

/** State that lives in the address's query, so that it survives a reload and can be shared. */
export function useAddress<Name extends string>() {
  const [query, setQuery] = useSearchParams();
  function update(changes: Partial<Record<Name, string | undefined>>) {
    // The address itself is read, since two updates may come before the next render.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries<string | undefined>(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setQuery(next, { replace: true, preventScrollReset: true });
  }
  return [Object.fromEntries(query) as Partial<Record<Name, string>>, update] as const;
}
