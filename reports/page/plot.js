// The error of an elementwise op against its input.

const PLOT = { width: 350, height: 170, left: 40, right: 14, top: 8, bottom: 32 };
/** Inputs beyond this many decades from 1 are squeezed, so that everyday ones keep some room. */
const SQUEEZE = 2;

function pointsOf(cell) {
  const numbers = cell.facts.errors.split(" ").map(Number);
  return numbers.flatMap((input, i) => (i % 2 ? [] : [{ input, error: numbers[i + 1] }]));
}

/** Rises from 0 for the tiniest magnitudes to 1 for the largest, with the sign of the input. */
function squeezed(input) {
  return (
    input && Math.sign(input) * (0.5 + Math.atan(Math.log10(Math.abs(input)) / SQUEEZE) / Math.PI)
  );
}

function short(number) {
  const isPlain = number === 0 || (Math.abs(number) >= 0.01 && Math.abs(number) < 1e4);
  return isPlain ? String(number) : number.toExponential().replace("e+", "e");
}

function errorPlot(cell) {
  const points = pointsOf(cell);
  const { width, height, left, right, top, bottom } = PLOT;
  const [least, most] = [Math.min, Math.max].map((pick) =>
    pick(0, ...points.map(({ input }) => squeezed(input))),
  );
  const x = (input) =>
    left + ((squeezed(input) - least) / (most - least || 1)) * (width - left - right);

  const { ulps, isWorstPlotted } = cell.facts;
  const highest = sortedBy(points, ({ error }) => [-error])[0];
  const worst = isWorstPlotted ? highest.error : Math.min(Number(ulps), Number.MAX_VALUE);
  const decades = Math.min(308, Math.max(0, Math.ceil(Math.log10(worst || 1))));
  const scale = (error) => Math.log10(0.5 + error) - Math.log10(0.5);
  const y = (error) =>
    height - bottom - (scale(error) / scale(10 ** decades)) * (height - top - bottom);
  const step = Math.ceil((decades + 1) / 4);
  const powers = Array.from({ length: Math.floor(decades / step) + 1 }, (_, i) =>
    Number(`1e${decades - i * step}`),
  );
  const levels = [0, ...(decades ? [] : [0.5]), ...powers.filter((level) => y(0) - y(level) > 10)];
  const inputs = [-1e4, -10, -1, -0.1, 0, 0.1, 1, 10, 1e4].filter(
    (input) => x(input) >= left && x(input) <= width - right,
  );

  const where = isWorstPlotted ? `near ${short(highest.input)}` : "in a sample that is not plotted";
  const summary = `worst error ${ulps} ULPs${worst ? `, ${where}` : ""}`;
  const label = (text, attributes) =>
    svgEl("text", { "text-anchor": "middle", ...attributes }, text);
  return el(
    "figure",
    {},
    el("figcaption", {}, el("b", {}, cell.place.name), ` ${summary}`),
    svgEl(
      "svg",
      {
        viewBox: `0 0 ${width} ${height}`,
        role: "img",
        "aria-label": `Error against input: ${summary}`,
      },
      levels.map((level) => [
        svgEl("line", { x1: left, x2: width - right, y1: y(level), y2: y(level) }),
        label(short(level), { x: left - 5, y: y(level) + 3, "text-anchor": "end" }),
      ]),
      inputs.map((input) => [
        svgEl("line", { x1: x(input), x2: x(input), y1: top, y2: y(0) + 3 }),
        label(short(input), { x: x(input), y: y(0) + 15 }),
      ]),
      !isWorstPlotted &&
        svgEl("line", { class: "worst", x1: left, x2: width - right, y1: y(worst), y2: y(worst) }),
      label("input", { x: (left + width - right) / 2, y: height - 3 }),
      points.map(({ input, error }) =>
        svgEl(
          "circle",
          { cx: x(input), cy: y(error), r: 2 },
          svgEl("title", {}, `${short(error)} ULPs near ${short(input)}`),
        ),
      ),
    ),
  );
}
