// Holds this tab's secret, to which the server ties its work. It never enters the address.

const KEY = "fairshift";
const REMEMBERED = 5;

function stored() {
  try { return JSON.parse(sessionStorage.getItem(KEY)) ?? {}; } catch { return {}; }
}

function store(changes) {
  try { sessionStorage.setItem(KEY, JSON.stringify({ ...stored(), ...changes })); } catch { /* storage is off */ }
}

// Streamlit reconnects in silence. A new server would then miss the first click, on a page that it
// never drew, and could not say what became of the work.
function onReconnection(action) {
  const [app, name] = [document.querySelector("[data-testid=stApp]"), "data-test-connection-state"];
  window.fairshiftWatcher?.disconnect();
  window.fairshiftWatcher = new MutationObserver(() => app.getAttribute(name) === "CONNECTED" && action());
  window.fairshiftWatcher.observe(app, { attributeFilter: [name] });
}

export default function ({ data, setStateValue }) {
  if (!window.fairshiftSecrets) {
    const bytes = crypto.getRandomValues(new Uint8Array(24));
    const own = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    window.fairshiftSecrets = [own, ...(stored().secrets ?? [])].slice(0, REMEMBERED);
    store({ secrets: window.fairshiftSecrets });
  }
  onReconnection(() => setStateValue("tab", { reconnected: Date.now() }));
  if (data.isKnown) store({ hadWork: data.hasWork, tabs: data.tabs });
  else setStateValue("tab", { secrets: window.fairshiftSecrets, hadWork: Boolean(stored().hadWork), tabs: stored().tabs, session: data.session });
}
