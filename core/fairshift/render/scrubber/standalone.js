// Mounts a scrubber where no server listens. `scene` is its JSON, and `value` the slider's.

function showScene(parent, scene, value, onRelease = () => {}) {
  const scrubber = (parent.scrubber ??= new Scrubber(parent));
  for (const slider of scrubber.sliders) Object.assign(slider, { serial: undefined, unreported: false });
  return scrubber.update({ data: { scene, sliders: [{ value }] }, setStateValue: (_, report) => onRelease(report.value) });
}
