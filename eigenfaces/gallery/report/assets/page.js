// The page's controls.

const data = JSON.parse(byId("data").textContent);
const model = await (data.warp ? WarpedModel : Model).from(data);
const scatter = new Scatter(byId("scatter"), model);
const visitors = new Visitors(model, { onAdded: listPicture, onChanged: refreshPicture });
let selected = 0;
let awaitedFit = null;

function describe(index) {
  const label = model.classes[model.places[index]];
  return label === undefined ? model.names[index] : `${label}: ${model.names[index]}`;
}

function drawScatter() {
  showTip(-1);
  scatter.draw(Number(byId("x-axis").value), Number(byId("y-axis").value), selected);
}

/** Fitting a shape is too slow to follow a slider, so a draft is shown until the slider rests. */
function rebuild(isDraft = false) {
  const [image, k] = [model.images[selected], Number(byId("k").value)];
  clearTimeout(awaitedFit);
  if (isDraft) awaitedFit = setTimeout(() => rebuild(), REST_MILLISECONDS);
  byId("rebuilt").ariaBusy = isDraft;
  const rebuilt = model.reconstruct(isDraft ? model.roughScores(selected, k) : model.project(selected, k));
  const errors = rebuilt.map((value, at) => value - image[at]);
  const mse = errors.reduce((sum, error) => sum + error * error, 0) / errors.length;
  const psnr = 10 * Math.log10(255 ** 2 / mse);
  model.draw(byId("rebuilt"), rebuilt);
  model.draw(byId("error"), errors, true);
  byId("k-value").value = k;
  // Past this, the figure would only measure how the page rounds its components.
  byId("psnr").value = psnr > 50 ? "over 50 dB" : `${psnr.toFixed(1)} dB`;
}

function select(index) {
  if (index < 0) return;
  selected = index;
  byId("image").value = index;
  visitors.show(index);
  model.draw(byId("original"), model.images[index]);
  rebuild();
  drawScatter();
}

function listPicture(index) {
  byId("image").add(new Option(describe(index), index));
  select(index);
}

function refreshPicture(index) {
  byId("image").options[index].text = describe(index);
  scatter.forget(index);
  select(selected);
}

function showTip(index) {
  const tip = byId("tip");
  tip.hidden = index < 0;
  if (tip.hidden) return;
  model.draw(byId("tip-image"), model.images[index]);
  byId("tip-text").textContent = describe(index);
  const [x, y] = scatter.points[index];
  const { clientWidth, clientHeight } = scatter.canvas;
  tip.style.left = `${x < clientWidth / 2 ? x + 14 : x - 14 - tip.offsetWidth}px`;
  tip.style.top = `${Math.max(0, Math.min(y, clientHeight - tip.offsetHeight))}px`;
}

const legend = model.classes.map((label, place) => {
  const [item, button] = [make("li"), make("button", { type: "button", onclick: () => singleOut(place) })];
  button.append(make("canvas", { width: 24, height: 24 }), label);
  item.append(button);
  byId("classes").append(item);
  return button;
});

function drawLegend() {
  const colours = classColours();
  legend.forEach((button, place) => {
    const context = button.firstChild.getContext("2d");
    context.clearRect(0, 0, 24, 24);
    drawMark(context, place, 12, 12, 7.5, colours);
    button.ariaPressed = place === scatter.singledOut;
  });
}

function singleOut(place) {
  scatter.singledOut = place === scatter.singledOut ? null : place;
  drawLegend();
  drawScatter();
}

function addSlider(index) {
  const [label, name] = [make("label", { className: "slider" }), `PC${index + 1}`];
  const input = make("input", { type: "range", min: -3, max: 3, step: 0.05, value: 0, ariaLabel: name });
  label.append(make("span", { textContent: name }), input, make("output", { ariaLive: "off" }));
  byId("sliders").append(label);
  return input;
}

const components = [...model.shares.keys()];
const visibleCount = 1 + Math.max(0, components.findLastIndex((index) => model.reachOf(index) >= LEAST_VISIBLE_LEVELS));
const sliders = components.slice(0, visibleCount).map(addSlider);

/** Draws the sliders' image, after setting each to `position(index)` if that is given. */
function sculpt(position) {
  const weights = sliders.map((slider, index) => {
    if (position) slider.value = position(index);
    slider.nextElementSibling.value = `${slider.valueAsNumber.toFixed(1)} sd`;
    return slider.valueAsNumber * model.deviations[index];
  });
  model.draw(byId("sculpted"), model.reconstruct(weights));
}

function gaussian() {
  return Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
}

byId("image").onchange = (event) => select(Number(event.target.value));
byId("k").oninput = () => rebuild(Boolean(data.warp));
byId("x-axis").onchange = byId("y-axis").onchange = drawScatter;
scatter.canvas.onpointermove = (event) => {
  // A finger that moves is scrolling, not pointing.
  if (event.pointerType !== "touch") showTip(scatter.pointAt(event.offsetX, event.offsetY));
};
// A finger leaves as soon as it has tapped, and its tip has to stay.
scatter.canvas.onpointerleave = (event) => event.pointerType === "touch" || showTip(-1);
for (const type of ["blur", "pointercancel", "wheel"]) {
  scatter.canvas.addEventListener(type, () => showTip(-1), { passive: true });
}
scatter.canvas.onclick = (event) => {
  const index = scatter.pointAt(event.offsetX, event.offsetY);
  select(index);
  showTip(index);
};
document.onkeydown = (event) => {
  if (event.key === "Escape") showTip(-1);
};
scatter.canvas.onkeydown = (event) => {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  select(scatter.pointBeyond(selected, ARROWS[event.key]));
  showTip(selected);
};
document.querySelectorAll("input[type=range]").forEach(guardAgainstScrolling);
byId("sliders").oninput = () => sculpt();
byId("reset").onclick = () => sculpt(() => 0);
byId("random").onclick = () => sculpt(gaussian);
byId("copy").onclick = () => {
  const scores = model.project(selected, sliders.length);
  sculpt((index) => scores[index] / model.deviations[index]);
};
new ResizeObserver(drawScatter).observe(scatter.canvas.parentElement);
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  drawScatter();
  drawLegend();
};

document.body.classList.toggle("coarse", Math.max(model.width, model.height) < 48);
byId("image").append(...model.names.map((_, index) => new Option(describe(index), index)));
for (const axis of ["x-axis", "y-axis"]) {
  byId(axis).append(...model.shares.map((share, index) => new Option(`PC${index + 1} (${(100 * share).toFixed(1)}%)`, index)));
}
byId("y-axis").value = Math.min(1, components.length - 1);
if (sliders.length < components.length) {
  byId("faint").textContent = `Components after PC${sliders.length} are too faint to see, and have no slider.`;
}
select(0);
sculpt();
drawLegend();
document.body.dataset.ready = "true";
