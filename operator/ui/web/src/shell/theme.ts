import { useSyncExternalStore } from "react";
import { recall } from "./preferences";

export const themes = ["system", "light", "dark"] as const;
export type Theme = (typeof themes)[number];

export function savedTheme(): Theme {
  return themes.find((theme) => theme === recall("theme")) ?? "system";
}

export function applyTheme(theme: Theme) {
  document.documentElement.dataset.theme = theme;
}

const prefersDark = () => matchMedia("(prefers-color-scheme: dark)");

function watchScheme(onChange: () => void) {
  const [system, observer] = [prefersDark(), new MutationObserver(onChange)];
  system.addEventListener("change", onChange);
  observer.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  return () => {
    system.removeEventListener("change", onChange);
    observer.disconnect();
  };
}

/** The scheme in force, for what cannot be coloured by CSS. */
export function useScheme(): "light" | "dark" {
  return useSyncExternalStore(watchScheme, () => {
    const { theme } = document.documentElement.dataset;
    return theme === "dark" || (theme !== "light" && prefersDark().matches) ? "dark" : "light";
  });
}
