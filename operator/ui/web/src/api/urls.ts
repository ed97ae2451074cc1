/** Addresses that the browser loads by itself: streams, media and downloads. */

import type { Exhibit, RunRef } from "./types";

const escape = encodeURIComponent;

export const projectUrl = (project: string) => `/api/projects/${escape(project)}`;

export const runUrl = ({ project, run }: RunRef) => `${projectUrl(project)}/runs/${escape(run)}`;

export const logUrl = (run: RunRef, node: string, attempt: number) =>
  `${runUrl(run)}/nodes/${escape(node)}/attempts/${attempt}/log`;

export function exhibitUrl(run: RunRef, { digest, file }: Exhibit, download = false): string {
  const query = new URLSearchParams({ ...(file && { file }), ...(download && { download: "true" }) });
  return `${runUrl(run)}/artifacts/${digest}?${query}`;
}
