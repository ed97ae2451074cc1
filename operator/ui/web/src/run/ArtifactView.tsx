import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Artifact } from "../api/types";
import { Loaded } from "../components/Loaded";
import { Exhibits } from "../content/ExhibitView";
import { useWatched } from "./context";

interface Props {
  node: string;
  artifact: Artifact;
}

/** One stored output. */
export function ArtifactView({ node, artifact }: Props) {
  const { run } = useWatched();
  const { name, kind, digest, size } = artifact;
  if (kind === "file" || kind === "directory") return <Files node={node} artifact={artifact} />;
  return <Exhibits run={run} exhibits={[{ node, output: name, digest, size, media: kind }]} open={1} />;
}

/** Only the server can tell what a file is, or what a directory holds. */
function Files({ node, artifact: { name, digest } }: Props) {
  const { run } = useWatched();
  const path = { ...run, digest };
  const files = useQuery({
    queryKey: ["files", path],
    queryFn: () => unwrap(api.GET("/api/projects/{project}/runs/{run}/artifacts/{digest}/files", { params: { path } })),
    staleTime: Infinity,
  });
  return (
    <Loaded query={files}>
      {(all) =>
        all.length > 0 ? (
          // Other outputs may have the same bytes, and so the same digest.
          <Exhibits run={run} exhibits={all.map((it) => ({ ...it, node, output: name }))} open={3} />
        ) : (
          <p className="muted">{name} is empty.</p>
        )
      }
    </Loaded>
  );
}
