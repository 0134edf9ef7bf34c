// Makes the drawing canvas answer at once, and fit a phone. Where the canvas is not built as this
// expects, nothing here applies, and it works as it comes: a little later, with its own toolbar.

const STYLE = `
  .dc-toolbar { display: none !important; }
  .dc-root { width: 100% !important; }
  .dc-container, .canvas-container, canvas { width: 100% !important; height: auto !important; }
  .dc-container { aspect-ratio: var(--canvas-shape); }
  canvas { outline: none !important; }`;

export default () => {
  const canvasRoot = () =>
    [...document.querySelectorAll(".st-key-paper *")].find((e) => e.shadowRoot)?.shadowRoot;
  const sendButton = () => canvasRoot()?.querySelector('button[aria-label^="Update"]');

  const restyle = () => {
    if (!sendButton() || canvasRoot().querySelector("style[data-fit]")) return;
    const style = Object.assign(document.createElement("style"), { textContent: STYLE });
    style.dataset.fit = "";
    canvasRoot().append(style);
  };
  const timer = setInterval(restyle, 50);

  let drawing = false;
  const down = (event) => (drawing = event.composedPath()[0].tagName === "CANVAS");
  const up = () => {
    if (drawing) setTimeout(() => sendButton()?.click()); // after the canvas has ended the stroke
    drawing = false;
  };
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  window.addEventListener("pointerdown", down, options);
  window.addEventListener("mouseup", up, options);
  window.addEventListener("touchend", up, options);

  return () => {
    clearInterval(timer);
    listening.abort();
  };
};
