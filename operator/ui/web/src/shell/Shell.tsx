import "./shell.css";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { Outlet, ScrollRestoration, useSearchParams } from "react-router";
import { api, unwrap } from "../api/client";
import { Refusal } from "../api/error";
import type { Session } from "../api/types";
import { Failed, Loading } from "../components/Loaded";
import { recall, remember } from "./preferences";
import { Workspace } from "./project";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

export function Shell() {
  const { data, error, refetch } = useQuery({ queryKey: ["session"], queryFn: () => unwrap(api.GET("/api/session")) });
  const refusal = document.querySelector<HTMLMetaElement>("meta[name=refusal]")?.content;
  if (refusal) return <SignIn at="/auth/login" refusal={refusal} />;
  if (error instanceof Refusal && error.status === 401) return <SignIn at={error.signIn} />;
  if (data) return <SignedIn session={data} />;
  return <main>{error ? <Failed error={error} retry={() => void refetch()} /> : <Loading />}</main>;
}

function SignedIn({ session }: { session: Session }) {
  const project = useChosenProject(session);
  const workspace = useMemo(() => ({ session, project }), [session, project]);
  return (
    <Workspace value={workspace}>
      <div className="shell">
        <a className="skip button" href="#content">
          Skip to the content
        </a>
        <Sidebar />
        <main id="content" tabIndex={-1}>
          <Outlet key={project} />
        </main>
      </div>
      <ScrollRestoration />
    </Workspace>
  );
}

/** The project that the address names, or else the last one that did. A kubeconfig's own namespace comes first. */
function useChosenProject({ mode, project: usual }: Session): string {
  const named = useSearchParams()[0].get("project");
  const [last, setLast] = useState(() => (mode === "oidc" && recall("project")) || usual);
  if (named && named !== last) setLast(named);
  useEffect(() => remember("project", last), [last]);
  return named || last;
}
