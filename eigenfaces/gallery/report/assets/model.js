// The subspace and the images, on the 0-255 scale. The scripts are joined into one module.

const LEAST_VISIBLE_LEVELS = 12;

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

/** A mean and components, as data.py's _basis packs them. */
class Basis {
  static async from({ mean, components, units }) {
    const [means, loadings] = await Promise.all([mean, components].map(unpack));
    const row = (index) => loadings.subarray(index * means.length, (index + 1) * means.length);
    return Object.assign(new Basis(), {
      mean: Float32Array.from(means, (value) => value / 32),
      components: units.map((unit, index) => new Float32Array(row(index)).map((level) => level * unit)),
    });
  }

  /** The mean plus these amounts of the first components. */
  combine(scores) {
    const values = this.mean.slice();
    scores.forEach((score, index) => {
      const component = this.components[index];
      for (let at = 0; at < values.length; at++) values[at] += score * component[at];
    });
    return values;
  }

  /** The size of a component's strongest value. */
  peak(index) {
    return this.components[index].reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  }
}

function dot(first, second) {
  let sum = 0;
  for (let at = 0; at < first.length; at++) sum += first[at] * second[at];
  return sum;
}

const clipped = (value) => Math.min(255, Math.max(0, value));

class Model {
  static async from(data) {
    const model = Object.assign(new this(), data, { basis: await Basis.from(data) });
    const [pixels, length] = [await unpack(data.pixels), data.width * data.height * data.channels];
    const images = data.names.map((_, index) => pixels.subarray(index * length, (index + 1) * length));
    return Object.assign(model, { length, images, ownCount: images.length });
  }

  isVisitors(index) {
    return index >= this.ownCount;
  }

  /** By how many grey levels three standard deviations of a component move its strongest pixel. */
  reachOf(index) {
    return 3 * this.deviations[index] * this.basis.peak(index);
  }

  /** The score of the image at an index on one component. */
  score(index, component) {
    const [image, loadings, { mean }] = [this.images[index], this.basis.components[component], this.basis];
    let sum = 0;
    for (let at = 0; at < mean.length; at++) sum += (image[at] - mean[at]) * loadings[at];
    return sum;
  }

  /** The k scores that draw the image at an index best. */
  project(index, k) {
    return Array.from({ length: k }, (_, component) => this.score(index, component));
  }

  /** Puts a visitor's picture at an index. */
  place(index, picture) {
    this.images[index] = picture;
  }

  /** The image with these scores on the first components, clipped to 0-255. */
  reconstruct(scores) {
    return this.basis.combine(scores).map(clipped);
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
}
