// Fetches a file that Python has made ready, hands it to the browser, and says whether that worked.

export default async function ({ data, setTriggerValue }) {
  window.fairshiftFetched ??= new Set();
  if (window.fairshiftFetched.has(data.url)) return;
  window.fairshiftFetched.add(data.url);
  try {
    const response = await fetch(data.url);
    if (!response.ok) throw new Error(response.statusText);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: data.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    setTriggerValue("done", { isDelivered: true });
  } catch {
    setTriggerValue("done", { isDelivered: false });
  }
}
