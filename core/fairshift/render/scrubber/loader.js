// Loads plotly.js, once for a page.

function loadPlotly(url) {
  if (!url) return window.Plotly; // a file on disk brings its own
  window.fairshiftPlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => { delete window.fairshiftPlotly; reject(new Error(`Cannot load ${url}`)); };
    document.head.append(script);
  });
  return window.fairshiftPlotly;
}
