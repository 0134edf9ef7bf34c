// A matrix, a gallery or a sheet is one stop of the Tab key, and the arrow keys move within it.
function useArrowKeys(root) {
  for (const group of root.querySelectorAll(".mx-matrix, .mx-tiles, .mx-sheet")) {
    const buttons = [...group.querySelectorAll("button")];
    const stopAt = (stop) => buttons.forEach((own) => (own.tabIndex = own === stop ? 0 : -1));
    stopAt(group.querySelector(":focus") ?? group.querySelector('[aria-pressed="true"]') ?? buttons[0]);
    group.onkeydown = (event) => {
      const place = buttons.indexOf(event.target), from = event.target.getBoundingClientRect();
      const nearest = (side) => buttons
        .map((own) => [own, own.getBoundingClientRect()])
        .filter(([, box]) => side * (box.top - from.top) > 1)
        .sort(([, a], [, b]) => side * (a.top - b.top) || Math.abs(a.x - from.x) - Math.abs(b.x - from.x))[0]?.[0];
      const move = {
        ArrowLeft: () => buttons[place - 1], ArrowRight: () => buttons[place + 1],
        ArrowUp: () => nearest(-1), ArrowDown: () => nearest(1),
      }[event.key];
      if (!move || event.altKey || event.metaKey) return;
      event.preventDefault();
      const next = move() ?? event.target;
      stopAt(next);
      next.focus();
    };
  }
}
