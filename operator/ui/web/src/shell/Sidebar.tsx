import { useMutation } from "@tanstack/react-query";
import { Bot, ChartColumn, CirclePlay, Inbox, LogOut, Server, Workflow } from "lucide-react";
import { NavLink } from "react-router";
import { Refusal, unreachable } from "../api/error";
import { Badge } from "../components/Badge";
import { IconButton } from "../components/Button";
import { ErrorNotice } from "../components/Notice";
import { useInbox } from "../review/inbox";
import { inProject } from "./links";
import logo from "./logo.svg";
import { useProject, useSession } from "./project";
import { ProjectPicker } from "./ProjectPicker";
import { discardStashes } from "./stash";
import { ThemeSwitch } from "./ThemeSwitch";

const sections = [
  { path: "/runs", label: "Runs", icon: CirclePlay },
  { path: "/inbox", label: "Inbox", icon: Inbox },
  { path: "/workflows", label: "Workflows", icon: Workflow },
  { path: "/roles", label: "Roles", icon: Bot },
  { path: "/runners", label: "Runners", icon: Server },
  { path: "/statistics", label: "Statistics", icon: ChartColumn },
];

export function Sidebar() {
  const { mode, user, version } = useSession();
  const project = useProject();
  const waiting = useInbox().data?.items.length ?? 0;
  const signOut = useMutation({ mutationFn: endSession, onSuccess: () => location.assign("/") });
  return (
    <header className="sidebar">
      <div className="brand row" title={`Remit ${version}`}>
        <img src={logo} alt="" width={24} height={24} />
        Remit
      </div>
      <ProjectPicker />
      <nav aria-label="Sections">
        {sections.map(({ path, label, icon: Icon }) => (
          <NavLink key={path} to={inProject(path, project)}>
            <Icon aria-hidden />
            <span className="grow">{label}</span>
            {path === "/inbox" && waiting > 0 && <Badge tone="warn">{waiting}</Badge>}
          </NavLink>
        ))}
      </nav>
      <ErrorNotice error={signOut.error} />
      <div className="account row">
        <span className="grow clip muted small wide-only" title={[user.username, ...(user.groups ?? [])].join("\n")}>
          {user.username}
        </span>
        <div className="row">
          <ThemeSwitch />
          {mode === "oidc" && <IconButton icon={LogOut} label="Sign out" onClick={() => signOut.mutate()} />}
        </div>
      </div>
    </header>
  );
}

async function endSession() {
  const response = await fetch("/auth/logout", { method: "POST" }).catch(unreachable);
  if (!response.ok) throw await Refusal.of(response);
  discardStashes();
}
