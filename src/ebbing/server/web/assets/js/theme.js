// Light, dark, or as the system has it.

export const theme = () => localStorage.getItem("theme") ?? "system";

export function applyTheme(name = theme()) {
  localStorage.setItem("theme", name);
  document.documentElement.dataset.theme = name;
}
