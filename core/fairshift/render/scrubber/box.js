// The box beside a slider. It follows the slider, and hands what is typed to Python to read.

class TypingBox {
  constructor(onTyped) {
    this.input = Object.assign(document.createElement("input"), { type: "text", className: "fs-box", inputMode: "decimal", placeholder: "type" });
    this.input.oninput = () => { this.isEdited = true; };
    this.input.onblur = () => this.submit();
    this.input.onkeydown = ({ key }) => {
      if (key === "Enter") this.submit();
      if (key === "Escape") this.show(this.text);
    };
    this.onTyped = onTyped;
  }

  show(text) {
    this.isEdited = this.isSent = false;
    this.text = this.input.value = text;
  }

  // A run that answers something else must not undo the typing.
  follow(text, isAhead) {
    if (this.isEdited || (this.isSent && isAhead)) this.text = text;
    else this.show(text);
  }

  submit() {
    if (!this.isEdited) return;
    if (!this.input.value.trim()) return this.show(this.text);
    [this.isEdited, this.isSent] = [false, true];
    this.onTyped(this.input.value);
  }
}
