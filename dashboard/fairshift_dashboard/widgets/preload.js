// Starts to load plotly.js while the server is still starting. A chart tries again if this fails.

export default function ({ data }) {
  loadPlotly(data).catch(() => {});
}
