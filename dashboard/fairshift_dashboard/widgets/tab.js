// Holds this tab's secret, to which the server ties its work. It never enters the address.

const KEY = "fairshift";
const REMEMBERED = 5;

function stored() {
  try { return JSON.parse(sessionStorage.getItem(KEY)) ?? {}; } catch { return {}; }
}

function store(changes) {
  try { sessionStorage.setItem(KEY, JSON.stringify({ ...stored(), ...changes })); } catch { /* storage is off */ }
}

export default function ({ data, setStateValue }) {
  if (!window.fairshiftSecrets) {
    const bytes = crypto.getRandomValues(new Uint8Array(24));
    const own = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    window.fairshiftSecrets = [own, ...(stored().secrets ?? [])].slice(0, REMEMBERED);
    store({ secrets: window.fairshiftSecrets });
  }
  if (data.isKnown) store({ hadWork: data.hasWork });
  else setStateValue("tab", { secrets: window.fairshiftSecrets, hadWork: Boolean(stored().hadWork), session: data.session });
}
