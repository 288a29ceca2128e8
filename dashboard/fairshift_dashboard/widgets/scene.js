// Mounts the scrubber as a Streamlit component.

export default function (component) {
  const scrubber = (component.parentElement.scrubber ??= new Scrubber(component.parentElement));
  scrubber.update(component);
  return () => {
    for (const slider of scrubber.sliders) clearTimeout(slider.timer);
    scrubber.resizer.disconnect();
    scrubber.clearPanels();
    scrubber.root.remove();
    delete component.parentElement.scrubber;
  };
}
