// A visitor's picture, and the part of it that the frame holds.

const [LEAST_ZOOM, MOST_ZOOM] = [0.5, 16];
// A camera's full size is too slow to redraw under a moving finger.
const LONGEST_PHOTO_SIDE = 2048;

const within = (value, least, most) => Math.min(most, Math.max(least, value));

class Photo {
  /** Rejects a file that the browser cannot read as a picture. */
  static async from(file, { width, height, channels }) {
    let bitmap = await createImageBitmap(file);
    const shrink = LONGEST_PHOTO_SIDE / Math.max(bitmap.width, bitmap.height);
    if (shrink < 1) {
      const [resizeWidth, resizeHeight] = [bitmap.width, bitmap.height].map((side) => Math.ceil(side * shrink));
      bitmap = await createImageBitmap(bitmap, { resizeWidth, resizeHeight, resizeQuality: "high" });
    }
    const photo = Object.assign(new Photo(), { bitmap, width, height, channels, fileName: file.name, isSwapped: false });
    photo.resetFraming();
    return photo;
  }

  get name() {
    return this.isSwapped ? `${this.fileName} (inverted)` : this.fileName;
  }

  /** The frame's pixels to one of the photo's. At a zoom of 1 the photo just covers the frame. */
  get scale() {
    return this.zoom * Math.max(this.width / this.bitmap.width, this.height / this.bitmap.height);
  }

  /** `centre` is the point of the photo that lies in the middle of the frame. */
  resetFraming() {
    this.zoom = 1;
    this.centre = [this.bitmap.width / 2, this.bitmap.height / 2];
  }

  /** Moves the photo by so many of the frame's pixels, but never out of the frame. */
  moveBy(across, down) {
    const [x, y] = this.centre;
    this.centre = [
      within(x - across / this.scale, 0, this.bitmap.width),
      within(y - down / this.scale, 0, this.bitmap.height),
    ];
  }

  /** Zooms about the point that lies `across` and `down` from the middle of the frame. */
  zoomTo(zoom, [across, down] = [0, 0]) {
    const allowed = within(zoom, LEAST_ZOOM, MOST_ZOOM);
    const growth = allowed / this.zoom;
    this.zoom = allowed;
    this.moveBy(across * (1 - growth), down * (1 - growth));
  }

  /** Covers a canvas with the photo on white. The frame is in its middle, `enlargement` times its own size. */
  paint(context, enlargement) {
    const { width, height } = context.canvas;
    const scale = this.scale * enlargement;
    const [left, top] = [width / 2 - this.centre[0] * scale, height / 2 - this.centre[1] * scale];
    context.save();
    Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" });
    context.fillRect(0, 0, width, height);
    context.drawImage(this.bitmap, left, top, this.bitmap.width * scale, this.bitmap.height * scale);
    if (this.isSwapped) {
      context.globalCompositeOperation = "difference";
      context.fillRect(0, 0, width, height);
    }
    context.restore();
  }

  /** What the frame holds, as the values of an image of the set. */
  values() {
    const { width, height, channels } = this;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    this.paint(context, 1);
    const rgba = context.getImageData(0, 0, width, height).data;
    return Float32Array.from({ length: width * height * channels }, (_, at) => channels === 3
      ? rgba[4 * Math.floor(at / 3) + (at % 3)]
      : Math.round(0.299 * rgba[4 * at] + 0.587 * rgba[4 * at + 1] + 0.114 * rgba[4 * at + 2]));
  }
}
