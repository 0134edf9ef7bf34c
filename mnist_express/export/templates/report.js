// A click on a cell of the matrix shows its gallery, and a second click all errors again.
document.querySelector(".mx-matrix").onclick = ({ target }) => {
  if (!target.dataset.value) return;
  const chosen = target.getAttribute("aria-pressed") === "true" ? null : target;
  for (const cell of document.querySelectorAll(".mx-matrix button")) {
    cell.setAttribute("aria-pressed", cell === chosen);
  }
  const gallery = (key) => document.querySelector(`[data-gallery="${key}"]`);
  const shown = gallery(chosen?.dataset.value ?? "errors") ?? gallery("empty");
  for (const own of document.querySelectorAll("[data-gallery]")) own.hidden = own !== shown;
};

document.querySelector("input[type=search]").oninput = ({ target }) => {
  const sought = target.value.trim().toLowerCase();
  for (const table of document.querySelectorAll(".searched table")) {
    const labels = table === document.querySelector(".searched table") ? 1 : 2; // leading columns
    for (const row of [...table.rows].slice(1)) {
      const names = [...row.cells].slice(0, labels).map((cell) => cell.textContent.toLowerCase());
      row.hidden = !names.some((name) => name.includes(sought));
    }
  }
};

useArrowKeys(document);
