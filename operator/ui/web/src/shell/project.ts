import { createContext, use } from "react";
import type { Session } from "../api/types";

export const Workspace = createContext<{ session: Session; project: string } | undefined>(undefined);

function useWorkspace() {
  const workspace = use(Workspace);
  if (!workspace) throw new Error("a page must be inside the shell");
  return workspace;
}

/** The namespace that the page is about. */
export const useProject = () => useWorkspace().project;

export const useSession = () => useWorkspace().session;
