// Plots the error of an elementwise op against its input, as SVG.

/** The size of a plot, and the edges of the area that holds its points. */
const PLOT = { width: 350, height: 170, left: 40, right: 336, top: 8, bottom: 138 };
const INPUT_TICKS = [-1e4, -10, -1, -0.1, 0, 0.1, 1, 10, 1e4];
/** Inputs that are further from 1 than this many powers of ten get little room on the axis. */
const ROOMY_DECADES = 2;

/** `plotPoints` is text, in which inputs and errors alternate. */
function pointsOf(cell) {
  const numbers = cell.plotPoints.split(" ").map(Number);
  return numbers.flatMap((input, i) => (i % 2 ? [] : [{ input, error: numbers[i + 1] }]));
}

/** Maps any float into [-1, 1]. It keeps the order, and leaves most room for everyday values. */
function compress(input) {
  if (input === 0) return 0;
  const decades = Math.log10(Math.abs(input));
  return Math.sign(input) * (0.5 + Math.atan(decades / ROOMY_DECADES) / Math.PI);
}

/** The horizontal axis. `position` gives the x of an input. */
function inputAxis(points) {
  const compressed = [0, ...points.map(({ input }) => compress(input))];
  const [min, max] = [Math.min(...compressed), Math.max(...compressed)];
  const position = (input) =>
    PLOT.left + ((compress(input) - min) / (max - min || 1)) * (PLOT.right - PLOT.left);
  const ticks = INPUT_TICKS.filter((tick) => compress(tick) >= min && compress(tick) <= max);
  return { position, ticks };
}

/** The vertical axis, which is logarithmic but includes 0. `position` gives the y of an error. */
function errorAxis(worstError) {
  const decades = Math.min(308, Math.max(0, Math.ceil(Math.log10(worstError || 1))));
  const scale = (error) => Math.log10(0.5 + error) - Math.log10(0.5);
  const position = (error) =>
    PLOT.bottom - (scale(error) / scale(10 ** decades)) * (PLOT.bottom - PLOT.top);

  // At most four powers of ten, from the top down, and none so low that its label would touch 0.
  const ticks = decades ? [0] : [0, 0.5];
  for (let power = decades; power >= 0; power -= Math.ceil((decades + 1) / 4)) {
    const tick = Number(`1e${power}`);
    if (PLOT.bottom - position(tick) > 10) ticks.push(tick);
  }
  return { position, ticks };
}

function shortNumber(number) {
  const isModerate = number === 0 || (Math.abs(number) >= 0.01 && Math.abs(number) < 1e4);
  return isModerate ? String(number) : number.toExponential().replace("e+", "e");
}

/** If the cell's worst error is not among the points, a dashed line marks it. */
function errorPlot(cell) {
  const { width, height, left, right, top, bottom } = PLOT;
  const { worstUlps, isWorstPlotted } = cell;
  const points = pointsOf(cell);
  const [highest] = sortedBy(points, ({ error }) => [-error]);
  const worst = isWorstPlotted ? highest.error : Math.min(Number(worstUlps), Number.MAX_VALUE);
  const { position: x, ticks: inputTicks } = inputAxis(points);
  const { position: y, ticks: errorTicks } = errorAxis(worst);

  const label = (text, attributes) =>
    svgEl("text", { "text-anchor": "middle", ...attributes }, text);
  const lineAt = (error, className) =>
    svgEl("line", { class: className, x1: left, x2: right, y1: y(error), y2: y(error) });
  const errorTick = (error) => [
    lineAt(error),
    label(shortNumber(error), { x: left - 5, y: y(error) + 3, "text-anchor": "end" }),
  ];
  const inputTick = (input) => [
    svgEl("line", { x1: x(input), x2: x(input), y1: top, y2: bottom + 3 }),
    label(shortNumber(input), { x: x(input), y: bottom + 15 }),
  ];
  const dot = ({ input, error }) => {
    const tooltip = svgEl("title", {}, `${shortNumber(error)} ULPs near ${shortNumber(input)}`);
    return svgEl("circle", { cx: x(input), cy: y(error), r: 2 }, tooltip);
  };

  const where = isWorstPlotted
    ? `near ${shortNumber(highest.input)}`
    : "in a sample that is not plotted";
  const caption = `worst error ${worstUlps} ULPs${worst ? `, ${where}` : ""}`;
  const svg = svgEl(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `Error against input: ${caption}`,
    },
    errorTicks.map(errorTick),
    inputTicks.map(inputTick),
    !isWorstPlotted && lineAt(worst, "worst"),
    label("input", { x: (left + right) / 2, y: height - 3 }),
    points.map(dot),
  );
  return el("figure", {}, el("figcaption", {}, el("b", {}, cell.name), ` ${caption}`), svg);
}

function errorPlots(op) {
  const plotted = op.cells.filter((cell) => cell.plotPoints && isJudged(cell));
  return plotted.length > 0 && el("div", { class: "wrapping-row" }, plotted.map(errorPlot));
}
