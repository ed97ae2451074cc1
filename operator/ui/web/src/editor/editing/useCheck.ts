import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { useProject } from "../../shell/project";
import { check, type Diagnostic } from "../api";

const PAUSE_MS = 250;
const none: Diagnostic[] = [];

export interface Check {
  diagnostics: Diagnostic[];
  /** They are about the text as it is now, so their offsets hold. */
  isCurrent: boolean;
  error: Error | null;
}

/** What the engine says of the text, asked whenever typing pauses. */
export function useCheck(text: string): Check {
  const project = useProject();
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["check", project, settled],
    queryFn: ({ signal }) => check(project, settled, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return {
    diagnostics: data?.diagnostics ?? none,
    isCurrent: Boolean(data) && settled === text && !isPlaceholderData,
    error,
  };
}
