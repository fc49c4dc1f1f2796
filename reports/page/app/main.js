// Connects the controls, and shows the first view.

function connectThemeButton() {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches);
  const updateLabel = () => setChildren(byId("theme"), isDark() ? "Light" : "Dark");
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    updateLabel();
  });
  prefersDark.addEventListener("change", updateLabel);
  updateLabel();
}

function connectFilters() {
  for (const key of ["group", "status", "pass"]) {
    byId(key).addEventListener("change", () =>
      navigate(hrefWith(controlChanges(key, byId(key).value))),
    );
  }
  byId("mismatches").addEventListener("change", () =>
    navigate(hrefWith({ mismatches: byId("mismatches").checked && "1" })),
  );
  byId("search").addEventListener("input", () =>
    navigate(hrefWith({ q: byId("search").value, op: "", cell: "" }), { isTyping: true }),
  );
}

function start() {
  connectThemeButton();
  fillDropdowns();
  connectFilters();
  byId("skip-to-results").addEventListener("click", () => byId("main").focus());
  wideScreen.addEventListener("change", () => {
    byId("more-filters").open = wideScreen.matches;
    drawHeader();
  });
  addEventListener("keydown", (event) => handleKey(event) && event.preventDefault());
  addEventListener("click", followLink);
  addEventListener("popstate", () => showAddress({ isFromBrowser: true }));
  showAddress({ isFromBrowser: true });
}

if (targets.length) start();
else setChildren(byId("main"), el("p", {}, "There are no results."));
