/** The light and dark themes. The choice is personal, so the browser stores it and links do not. */
const KEY = "flamelog-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

export const isDark = (): boolean => document.documentElement.dataset.theme === "dark";

export const themeColor = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Applies the theme, now and on each change. Returns a function that toggles it. */
export function watchTheme(onChange: () => void): () => void {
  const systemTheme = (): string => (system.matches ? "dark" : "light");
  const apply = (): void => {
    document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? systemTheme();
    onChange();
  };
  system.addEventListener("change", apply);
  apply();
  return () => {
    const other = isDark() ? "light" : "dark";
    if (other === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other);
    apply();
  };
}
