import {
  Bot,
  Box,
  Braces,
  Combine,
  Eye,
  GitFork,
  Hourglass,
  Layers,
  type LucideIcon,
  Merge,
  MessageSquare,
  Repeat,
  ScrollText,
  Send,
  SquareTerminal,
  Timer,
  UserCheck,
} from "lucide-react";

const icons: Record<string, LucideIcon> = {
  task: SquareTerminal,
  prompt: MessageSquare,
  agent: Bot,
  branch: GitFork,
  join: Merge,
  loop: Repeat,
  fuse: Combine,
  approval: UserCheck,
  effect: Send,
  supervisor: Eye,
  subworkflow: Layers,
  delay: Timer,
  wait: Hourglass,
  collect: ScrollText,
  program: Braces,
};

/** Whether nodes can be `inside` it. A loop numbers its iterations, and a program its calls. */
export function hasInside(kind: string | undefined): boolean {
  return kind === "loop" || kind === "program";
}

/** The icon of a kind of node, by its name in a manifest. */
export function kindIcon(kind: string): LucideIcon {
  return icons[kind] ?? Box;
}
