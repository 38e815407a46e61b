// The controls that frame a visitor's photo, by mouse, fingers or keys.

// Of the canvas's side. The rest shows what lies around the frame.
const FRAME_SHARE = 0.75;
// Of the frame's width or height.
const MOVE_PER_KEY = 1 / 40;
const ZOOM_PER_KEY = { "+": 1.1, "=": 1.1, "-": 1 / 1.1 };
const WHEEL_PIXELS_TO_DOUBLE = 400;
const GUIDE_OPACITY = 0.5;

class Framer {
  photo = null;
  /** Where each pointer that is down lies, in the frame's pixels from its middle. */
  pointers = new Map();

  /** `onChange` is called whenever the photo's values have changed. */
  constructor(model, onChange) {
    const canvas = byId("frame");
    Object.assign(this, { model, onChange, canvas, guide: make("canvas") });
    model.draw(this.guide, model.reconstruct([]));

    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, this.placeOf(event));
    };
    canvas.onpointermove = (event) => this.followPointer(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    canvas.onkeydown = (event) => this.followKey(event);
    canvas.addEventListener("wheel", (event) => this.followWheel(event), { passive: false });
    byId("zoom").oninput = ({ target }) => this.change((photo) => photo.zoomTo(2 ** target.valueAsNumber));
    byId("invert").onchange = ({ target }) => this.change((photo) => (photo.isSwapped = target.checked));
    byId("unframe").onclick = () => this.change((photo) => photo.resetFraming());
    byId("guide").onchange = () => this.draw();
    Object.assign(byId("zoom"), { min: Math.log2(LEAST_ZOOM), max: Math.log2(MOST_ZOOM) });
  }

  get isHeld() {
    return this.pointers.size > 0;
  }

  /** The screen's pixels to one of the frame's. */
  get enlargement() {
    return (FRAME_SHARE * this.canvas.clientWidth) / Math.max(this.model.width, this.model.height);
  }

  /** Sets the controls to a photo, or hides them if there is none. */
  show(photo) {
    if (photo !== this.photo) this.pointers.clear();
    this.photo = photo;
    byId("framing").hidden = !photo;
    if (!photo) return;
    byId("invert").checked = photo.isSwapped;
    byId("zoom").value = Math.log2(photo.zoom);
    byId("zoom").ariaValueText = `${photo.zoom.toFixed(2)} times`;
    this.draw();
  }

  change(alter) {
    alter(this.photo);
    this.show(this.photo);
    this.onChange();
  }

  draw() {
    const { canvas, model } = this;
    const side = Math.round(canvas.clientWidth * devicePixelRatio);
    const context = Object.assign(canvas, { width: side, height: side }).getContext("2d");
    const enlargement = this.enlargement * devicePixelRatio;
    const [wide, high] = [model.width * enlargement, model.height * enlargement];
    const frame = [(side - wide) / 2, (side - high) / 2, wide, high];
    this.photo.paint(context, enlargement);
    if (byId("guide").checked) {
      context.globalAlpha = GUIDE_OPACITY;
      context.drawImage(this.guide, ...frame);
      context.globalAlpha = 1;
    }
    context.rect(...frame);
    outline(context, devicePixelRatio);
    context.rect(0, 0, side, side);
    context.fillStyle = "#0008";
    context.fill("evenodd");
  }

  placeOf({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    return [clientX - left - width / 2, clientY - top - height / 2].map((offset) => offset / this.enlargement);
  }

  /** The point between the first two pointers, and how far apart they are. One alone has no spread. */
  grip() {
    const [first, second = first] = this.pointers.values();
    return {
      middle: [(first[0] + second[0]) / 2, (first[1] + second[1]) / 2],
      spread: Math.hypot(first[0] - second[0], first[1] - second[1]),
    };
  }

  followPointer(event) {
    if (!this.pointers.has(event.pointerId)) return;
    const before = this.grip();
    this.pointers.set(event.pointerId, this.placeOf(event));
    const after = this.grip();
    this.change((photo) => {
      photo.moveBy(after.middle[0] - before.middle[0], after.middle[1] - before.middle[1]);
      if (before.spread && after.spread) photo.zoomTo((photo.zoom * after.spread) / before.spread, after.middle);
    });
  }

  followWheel(event) {
    // A wheel that only passes over is scrolling the page. A pinch on a touchpad comes with Ctrl.
    if (document.activeElement !== this.canvas && !event.ctrlKey) return;
    event.preventDefault();
    const growth = 2 ** (-event.deltaY / WHEEL_PIXELS_TO_DOUBLE);
    this.change((photo) => photo.zoomTo(photo.zoom * growth, this.placeOf(event)));
  }

  followKey(event) {
    const [direction, growth] = [ARROWS[event.key], ZOOM_PER_KEY[event.key]];
    const isBrowsersShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (isBrowsersShortcut || !(direction || growth)) return;
    event.preventDefault();
    const [across, down] = [MOVE_PER_KEY * this.model.width, MOVE_PER_KEY * this.model.height];
    if (direction) this.change((photo) => photo.moveBy(direction[0] * across, direction[1] * down));
    else this.change((photo) => photo.zoomTo(photo.zoom * growth));
  }
}
