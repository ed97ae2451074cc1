import { Compass } from "lucide-react";
import type { ComponentType } from "react";
import { createBrowserRouter, Link, Navigate, useLocation, useRouteError } from "react-router";
import { Empty } from "../components/Empty";
import { Failed, Loading } from "../components/Loaded";
import { Page } from "../components/Page";
import { InboxPage } from "../review/InboxPage";
import { RunsPage } from "../runs/RunsPage";
import { Shell } from "./Shell";

/** A page whose code is loaded when it is first opened. */
const later = (load: () => Promise<{ default: ComponentType }>) => async () => ({ Component: (await load()).default });

const pages = [
  { index: true, Component: Home },
  { path: "runs", Component: RunsPage },
  { path: "runs/:run", lazy: later(() => import("../run/RunPage")) },
  { path: "runs/:run/review", lazy: later(() => import("../review/ReviewPage")) },
  { path: "inbox", Component: InboxPage },
  { path: "workflows/*", lazy: later(() => import("../editor")) },
  { path: "roles/*", lazy: later(() => import("../roles")) },
  { path: "runners", lazy: later(() => import("../runners/RunnersPage")) },
  { path: "statistics", lazy: later(() => import("../statistics/StatisticsPage")) },
  { path: "*", Component: Lost },
];

export const router = createBrowserRouter([
  {
    Component: Shell,
    HydrateFallback: Loading,
    ErrorBoundary: Crashed,
    children: [{ ErrorBoundary: Crashed, children: pages }],
  },
]);

function Home() {
  return <Navigate to={{ pathname: "/runs", search: useLocation().search }} replace />;
}

function Lost() {
  return (
    <Page title="No such page">
      <Empty icon={Compass} title="There is nothing at this address" action={<Link to="/runs">Go to the runs</Link>} />
    </Page>
  );
}

/** Most often an upgrade has replaced the page's code, which a reload mends. */
function Crashed() {
  const error = useRouteError();
  return <Failed error={error instanceof Error ? error : new Error(String(error))} retry={() => location.reload()} />;
}
