// Starts to load plotly.js before any chart needs it. A chart tries again if this fails.

export default function ({ data }) {
  loadPlotly(data).catch(() => {});
}
