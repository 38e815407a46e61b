// The subspace and the images, on the 0-255 scale. The scripts are joined into one module.

/** Undoes data.py's _packed. */
async function unpack(text) {
  const packed = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const values = new Int16Array(bytes.length / 2);
  for (let at = 0, value = 0; at < values.length; at++) {
    const folded = bytes[at] | (bytes[values.length + at] << 8);
    values[at] = value += (folded >> 1) ^ -(folded & 1);
  }
  return values;
}

class Model {
  static async from(data) {
    const arrays = await Promise.all([data.mean, data.components, data.pixels].map(unpack));
    return new Model(data, ...arrays);
  }

  constructor(data, mean, loadings, pixels) {
    Object.assign(this, data);
    this.length = mean.length;
    this.mean = Float32Array.from(mean, (value) => value / 32);
    const row = (values, index) => values.subarray(index * this.length, (index + 1) * this.length);
    this.components = data.units.map((unit, index) =>
      new Float32Array(row(loadings, index)).map((level) => level * unit));
    this.images = data.names.map((_, index) => row(pixels, index));
    this.ownCount = this.images.length;
  }

  isVisitors(index) {
    return index >= this.ownCount;
  }

  /** By how many grey levels three standard deviations of a component move its strongest pixel. */
  reachOf(index) {
    const strongest = this.components[index].reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    return 3 * this.deviations[index] * strongest;
  }

  score(image, index) {
    const { mean, length } = this;
    const component = this.components[index];
    let sum = 0;
    for (let at = 0; at < length; at++) sum += (image[at] - mean[at]) * component[at];
    return sum;
  }

  project(image) {
    return this.components.map((_, index) => this.score(image, index));
  }

  /** The image with these scores on the first components, clipped to 0-255. */
  reconstruct(scores) {
    const image = this.mean.slice();
    scores.forEach((score, index) => {
      const component = this.components[index];
      for (let at = 0; at < image.length; at++) image[at] += score * component[at];
    });
    return image.map((value) => Math.min(255, Math.max(0, value)));
  }

  /** Draws an image's values or, with `heat`, their sizes as colours. */
  draw(canvas, values, heat = false) {
    const { width, height, channels } = this;
    const picture = new ImageData(width, height);
    for (let pixel = 0; pixel < width * height; pixel++) {
      let colour = [0, 1, 2].map((channel) => values[pixel * channels + (channel % channels)]);
      if (heat) {
        const size = colour.reduce((sum, value) => sum + Math.abs(value), 0) / 3;
        colour = this.heat[Math.min(this.heat.length - 1, Math.round(size))];
      }
      picture.data.set([...colour, 255], 4 * pixel);
    }
    Object.assign(canvas, { width, height }).getContext("2d").putImageData(picture, 0, 0);
  }

  /** A picture file, prepared as the images were: upright, on white, scaled and trimmed. */
  async prepare(file) {
    const { width, height, channels } = this;
    const bitmap = await createImageBitmap(file);
    const context = new OffscreenCanvas(width, height).getContext("2d");
    const scale = Math.max(width / bitmap.width, height / bitmap.height);
    const [wide, high] = [bitmap.width * scale, bitmap.height * scale];
    Object.assign(context, { fillStyle: "white", imageSmoothingQuality: "high" });
    context.fillRect(0, 0, width, height);
    context.drawImage(bitmap, (width - wide) / 2, (height - high) / 2, wide, high);
    const rgba = context.getImageData(0, 0, width, height).data;
    return Float32Array.from({ length: this.length }, (_, at) => channels === 3
      ? rgba[4 * Math.floor(at / 3) + (at % 3)]
      : Math.round(0.299 * rgba[4 * at] + 0.587 * rgba[4 * at + 1] + 0.114 * rgba[4 * at + 2]));
  }
}
