/** Addresses of pages. Each names its project, so that it can be sent to somebody else. */

import type { RunRef } from "../api/types";

export const inProject = (path: string, project: string, query: Record<string, string> = {}) =>
  `${path}?${new URLSearchParams({ project, ...query })}`;

export const runLink = ({ project, run }: RunRef, node?: string) =>
  inProject(`/runs/${encodeURIComponent(run)}`, project, node ? { node } : {});

export const reviewLink = ({ project, run }: RunRef, node: string) =>
  inProject(`/runs/${encodeURIComponent(run)}/review`, project, { node });
