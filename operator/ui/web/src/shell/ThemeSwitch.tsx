import { Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../components/Button";
import { remember } from "./preferences";
import { applyTheme, savedTheme, type Theme, themes } from "./theme";

const icons = { system: Monitor, light: Sun, dark: Moon };

export function ThemeSwitch() {
  const [theme, setTheme] = useState(savedTheme);
  const next = themes[(themes.indexOf(theme) + 1) % themes.length] as Theme;
  function change() {
    setTheme(next);
    applyTheme(next);
    remember("theme", next);
  }
  return <IconButton icon={icons[theme]} label={`Theme: ${theme}. Switch to ${next}`} onClick={change} />;
}
