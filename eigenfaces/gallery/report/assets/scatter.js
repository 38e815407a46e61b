// Images as marks on two components.

const COLOUR_COUNT = 10;
const SHAPE_CORNERS = [16, 4, 3];

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function classColours() {
  return Array.from({ length: COLOUR_COUNT }, (_, index) => themeColour(`c${index}`));
}

/** A class's mark. Shape and colour both vary, so colour is never the only cue. */
function drawMark(context, place, x, y, radius, colours) {
  const corners = SHAPE_CORNERS[place % SHAPE_CORNERS.length];
  const turn = Math.floor(place / (COLOUR_COUNT * SHAPE_CORNERS.length)) * Math.PI / corners;
  context.fillStyle = colours[place % COLOUR_COUNT];
  context.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const angle = turn + (2 * Math.PI * corner) / corners;
    const reach = radius * (1 + 0.9 / corners);
    context.lineTo(x + reach * Math.sin(angle), y - reach * Math.cos(angle));
  }
  context.fill();
}

class Scatter {
  constructor(canvas, model) {
    Object.assign(this, { canvas, model, points: [], scores: new Map() });
  }

  scoresOn(component) {
    const { model, scores } = this;
    const known = scores.get(component) ?? [];
    scores.set(component, known);
    while (known.length < model.images.length) known.push(model.score(model.images[known.length], component));
    return known;
  }

  draw(across, up, selected) {
    const { canvas, model } = this;
    const [width, height, margin] = [canvas.clientWidth, canvas.clientHeight, 14];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const placer = (scores, from, to) => {
      const [low, high] = [Math.min(...scores), Math.max(...scores)];
      return (score) => from + ((to - from) * (score - low)) / (high - low || 1);
    };
    const [xs, ys] = [this.scoresOn(across), this.scoresOn(up)];
    const [x, y] = [placer(xs, margin, width - margin), placer(ys, height - margin, margin)];
    this.points = xs.map((score, index) => [x(score), y(ys[index])]);

    context.fillStyle = themeColour("rule");
    context.fillRect(x(0), 0, 1, height);
    context.fillRect(0, y(0), width, 1);
    const [colours, radius] = [classColours(), xs.length > 800 ? 2.3 : 3.6];
    this.points.forEach((point, index) => drawMark(context, model.places[index] ?? 0, ...point, radius, colours));
    Object.assign(context, { strokeStyle: themeColour("ink"), lineWidth: 2.5 });
    context.beginPath();
    context.arc(...this.points[selected], 9, 0, 2 * Math.PI);
    context.stroke();
  }

  /** The index of the point with the least finite cost, or -1. */
  cheapest(cost) {
    const costs = this.points.map(cost);
    const least = Math.min(...costs);
    return least < Infinity ? costs.indexOf(least) : -1;
  }

  pointAt(x, y) {
    return this.cheapest(([px, py]) => (Math.hypot(px - x, py - y) < 22 ? Math.hypot(px - x, py - y) : Infinity));
  }

  /** The next point from `index` in the direction (dx, dy). */
  pointBeyond(index, [dx, dy]) {
    const [x, y] = this.points[index];
    return this.cheapest(([px, py]) => {
      const [along, aside] = [(px - x) * dx + (py - y) * dy, (px - x) * dy - (py - y) * dx];
      return along > 0 ? along + 2 * Math.abs(aside) : Infinity;
    });
  }
}
