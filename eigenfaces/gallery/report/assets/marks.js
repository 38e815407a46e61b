// Each class's mark. Shape and colour both vary, so colour is never the only cue.

const COLOUR_COUNT = 10;
// The number of corners, the turn in corners, and how far every second corner reaches.
const SHAPES = [[16, 0, 1], [4, 0.5, 1], [3, 0, 1], [4, 0, 1], [3, 0.5, 1], [8, 0, 0.4], [8, 1, 0.4], [6, 0, 0.35]];
const VISITORS_SHAPE = [10, 0, 0.45];

function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function classColours() {
  return Array.from({ length: COLOUR_COUNT }, (_, index) => themeColour(`c${index}`));
}

function traceShape(context, [corners, turn, waist], x, y, radius) {
  context.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const angle = (2 * Math.PI * (corner + turn)) / corners;
    const reach = radius * (waist < 1 ? 1.6 : 1 + 0.9 / corners) * (corner % 2 ? waist : 1);
    context.lineTo(x + reach * Math.sin(angle), y - reach * Math.cos(angle));
  }
  context.closePath();
}

/** Classes of one colour take the shapes in turn, so 80 differ before any repeats. */
function drawMark(context, place, x, y, radius, colours) {
  const [colour, round] = [place % COLOUR_COUNT, Math.floor(place / COLOUR_COUNT)];
  context.fillStyle = colours[colour];
  traceShape(context, SHAPES[(colour + round) % SHAPES.length], x, y, radius);
  context.fill();
}

/** Strokes the current path in ink on a band of the background, which shows against any marks. */
function outline(context, width) {
  for (const [colour, lineWidth] of [["card", width + 4], ["ink", width]]) {
    Object.assign(context, { strokeStyle: themeColour(colour), lineWidth }).stroke();
  }
}

function drawVisitorsMark(context, x, y) {
  traceShape(context, VISITORS_SHAPE, x, y, 5);
  outline(context, 1.5);
}
