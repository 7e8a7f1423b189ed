// Runs before the page is painted, so that a dark page never flashes white.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const preferred = () => (system.matches ? "dark" : "light");
  const apply = () => {
    root.dataset.theme = localStorage.getItem("theme") ?? preferred();
    dispatchEvent(new Event("themechange"));
  };
  system.addEventListener("change", apply);
  addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const chosen = root.dataset.theme === "dark" ? "light" : "dark";
    // Switching back to the system's theme follows the system again.
    if (chosen === preferred()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", chosen);
    apply();
  });
  apply();
}
