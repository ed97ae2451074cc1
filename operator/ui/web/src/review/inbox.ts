import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { InboxItem } from "../api/types";
import { useProject, useSession } from "../shell/project";

/** What waits for this person, in each project that the server knows of and in the one that is open. */
export function useInbox() {
  const project = useProject();
  const unlisted = useSession().projects?.includes(project) ? undefined : project;
  return useQuery({
    queryKey: ["inbox", unlisted],
    async queryFn() {
      const scopes = unlisted ? [{}, { project: unlisted }] : [{}];
      const parts = await Promise.all(scopes.map((query) => unwrap(api.GET("/api/inbox", { params: { query } }))));
      const items = new Map(parts.flatMap((it) => it.items).map((it) => [keyOf(it), it]));
      return { items: [...items.values()], omitted: [...new Set(parts.flatMap((it) => it.omitted))] };
    },
    refetchInterval: 60_000,
  });
}

export const keyOf = ({ project, run, node }: InboxItem) => `${project} ${run} ${node.name}`;
