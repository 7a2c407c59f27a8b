// Graphs on one shared time axis. Dygraphs gives each its axes, zooming and panning.

const AXIS_WIDTH = 76;
const NARROWEST = 100; // nanoseconds

const view = {
  range: [0, 1],
  moment: null, // of the finding that was followed
  frames: [], // its evidence
  plots: new Set(),
  listeners: [],
};

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function padded([from, to], share) {
  const margin = Math.max((to - from) * share, 1000 * share);
  return [from - margin, to + margin];
}

function homeRange() {
  const times = [seen.timeline.main ?? [], ...jobSpans].flat();
  return padded(times.length ? [Math.min(...times), Math.max(...times)] : [0, 1], 0.01);
}

function redraw() {
  view.plots.forEach((plot) => plot.update());
  view.listeners.forEach((listener) => listener());
}

// Far from zero, as with wild timestamps, doubles run out before nanoseconds do.
function drawable([from, to]) {
  const least = Math.max(NARROWEST, Math.abs(from) * 1e-13);
  const extra = Math.max(least - (to - from), 0) / 2;
  return [from - extra, Math.min(to + extra, from + 1e19)];
}

const zoomText = (range) =>
  drawable(range)
    .map((it) => Math.round(Math.min(Math.max(it, -1e19), 1e19)))
    .join(',');

const zoomPlace = () => (['jobs', 'connection'].includes(choice.place) ? choice.place : 'timeline');

// Each drag is a step for Back, but a run of key presses or one pan is a single one.
const showRange = (range, run) => choose({zoom: zoomText(range)}, zoomPlace(), run);
const showEverything = () => choose({zoom: 'all'}, zoomPlace());

function zoomBy(factor, shift = 0) {
  const [from, to] = view.range;
  const middle = (from + to) / 2 + (to - from) * shift;
  showRange([middle - ((to - from) * factor) / 2, middle + ((to - from) * factor) / 2], 'keys');
}

// The least of 1, 2, 5, 10, 20 and so on that is at least this.
function roundUp(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((digit) => digit * power).find((step) => step >= least) ?? power * 10;
}

function multiples(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from(
    {length: Math.max(Math.floor(to / step) - first + 1, 0)},
    (_, i) => (first + i) * step + 0,
  );
}

function timeTicks(from, to, pixels) {
  const far = Math.max(Math.abs(from), Math.abs(to));
  const least = Math.max((to - from) / Math.max(pixels / 110, 1), 1);
  const [size, unit] = [
    [DAY, 'd', least],
    [3600e9, 'h', least],
    [60e9, 'min', least],
    [1e9, 's', far],
    [1e6, 'ms', far],
  ].find(([ns, , reach]) => reach >= ns) ?? [1e3, 'µs'];
  const step = roundUp(least / size);
  const decimals = Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0);
  return multiples(from / size, to / size, step).map((value) => ({
    v: value * size,
    label: `${value.toFixed(decimals)} ${unit}`,
  }));
}

const SHAPES = {
  dot: (pen, x, y) => pen.arc(x, y, 1.8, 0, 2 * Math.PI),
  tick: (pen, x, y) => pen.rect(x - 0.6, y - 4, 1.2, 8),
  circle: (pen, x, y) => pen.arc(x, y, 3, 0, 2 * Math.PI),
  square: (pen, x, y) => pen.rect(x - 3, y - 3, 6, 6),
  block: (pen, x, y) => pen.rect(x - 6, y - 5, 12, 10),
  line: (pen, x, y) => pen.rect(x - 7, y - 1, 14, 2),
  ring: (pen, x, y) => pen.arc(x, y, 6.2, 0, 2 * Math.PI),
  up: (pen, x, y) =>
    [
      [0, -5],
      [4.5, 3],
      [-4.5, 3],
    ].forEach(([a, b]) => pen.lineTo(x + a, y + b)),
  down: (pen, x, y) =>
    [
      [0, 5],
      [4.5, -3],
      [-4.5, -3],
    ].forEach(([a, b]) => pen.lineTo(x + a, y + b)),
  diamond: (pen, x, y) =>
    [
      [0, -5.5],
      [5.5, 0],
      [0, 5.5],
      [-5.5, 0],
    ].forEach(([a, b]) => pen.lineTo(x + a, y + b)),
  cross: (pen, x, y) =>
    [1, -1].forEach((side) => {
      pen.moveTo(x - 4, y - 4 * side);
      pen.lineTo(x + 4, y + 4 * side);
    }),
};

// A style has a shape and a colour, and may be hollow or see-through.
function drawMarks(pen, style, places) {
  pen.save();
  pen.fillStyle = pen.strokeStyle = colour(style.colour);
  pen.lineWidth = style.shape === 'cross' ? 2 : 1.4;
  pen.globalAlpha = style.opacity ?? 1;
  for (const [x, y] of places) {
    pen.beginPath();
    SHAPES[style.shape](pen, x, y);
    pen.closePath();
    if (style.hollow) pen.stroke();
    else pen.fill();
  }
  pen.restore();
}

// `content` has a title, a height, the styles of its key, and these functions:
//   prepare()             for view.range; returns the range of values
//   label(value)          for the vertical axis, unless it has ticks(from, to, pixels)
//   draw(pen, x, y, area) where x() and y() turn a time and a value into pixels
//   describe(time, near)  what is under the pointer; near(time, value) is the distance to it
class Plot {
  constructor(parent, content) {
    this.content = content;
    this.swatches = content.styles.map(() => element('canvas', {width: 28, height: 28}));
    this.readout = element('span', {class: 'readout'});
    this.cursor = element('div', {class: 'cursor', hidden: ''});
    this.surface = element('div', {
      class: 'graph',
      style: `height: ${content.height}px`,
      role: 'img',
      'aria-label': content.title,
    });
    parent.append(
      element(
        'div',
        {class: `plot ${content.isStrip ? 'strip' : ''}`},
        element(
          'div',
          {class: 'bar'},
          element('h3', {}, content.title),
          content.styles.map((style, i) =>
            element('span', {class: 'key'}, this.swatches[i], style.name),
          ),
          this.readout,
        ),
        element(
          'div',
          {
            class: 'canvas',
            onmousemove: (event) => this.point(event),
            onmouseleave: () => view.plots.forEach((plot) => plot.follow(null)),
          },
          this.surface,
          this.cursor,
        ),
      ),
    );
    this.graph = new Dygraph(this.surface, [[0, 0]], this.options());
    view.plots.add(this);
  }

  options() {
    const {content} = this;
    const valueTicks = (from, to, pixels) => {
      const step = content.isStrip ? 1 : roundUp(Math.max((to - from) / (pixels / 26), 1));
      return multiples(from, to, step)
        .filter((v) => !content.isStrip || v === 1)
        .map((v) => ({v, label: content.label(v)}));
    };
    return {
      labels: ['time', 'value'],
      legend: 'never',
      highlightCircleSize: 0,
      xAxisHeight: 16,
      rightGap: 8,
      axes: {
        x: {ticker: timeTicks, drawAxis: content.hasAxis ?? true, axisLabelWidth: 100},
        y: {ticker: content.ticks ?? valueTicks, axisLabelWidth: AXIS_WIDTH},
      },
      interactionModel: {
        ...Dygraph.defaultInteractionModel,
        dblclick: showEverything,
      },
      plotter: (event) => this.draw(event.drawingContext, event.dygraph, event.plotArea),
      drawCallback: (graph, isFirst) => {
        const range = graph.xAxisRange();
        if (!isFirst && !this.isUpdating && range.some((time, i) => time !== view.range[i])) {
          const isPan = Math.abs(range[1] - range[0] - view.range[1] + view.range[0]) < 2;
          queueMicrotask(() => showRange(range, isPan ? 'pan' : null));
        }
      },
    };
  }

  update() {
    this.isUpdating = true;
    this.values = this.content.prepare();
    this.graph.resize();
    this.graph.updateOptions({
      file: view.range.map((time) => [time, this.values[0]]),
      dateWindow: [...view.range],
      valueRange: this.values,
      gridLineColor: colour('grid'),
      axisLineColor: colour('line'),
    });
    this.isUpdating = false;
    this.swatches.forEach((swatch, i) => {
      const pen = swatch.getContext('2d');
      pen.setTransform(2, 0, 0, 2, 0, 0);
      pen.clearRect(0, 0, 14, 14);
      drawMarks(pen, this.content.styles[i], [[7, 7]]);
    });
  }

  draw(pen, graph, area) {
    if (!this.values) return;
    // A canvas draws nothing of a shape that reaches too far outside it.
    const within = (pixel) => Math.min(Math.max(pixel, -1e5), 1e5);
    const x = (time) => within(graph.toDomXCoord(time));
    this.content.draw(pen, x, (value) => within(graph.toDomYCoord(value)), area);
    if (view.moment === null) return;
    pen.fillStyle = colour('text');
    for (let y = area.y; y < area.y + area.h; y += 6)
      pen.fillRect(Math.round(x(view.moment)), y, 1, 3);
  }

  point(event) {
    const box = this.surface.getBoundingClientRect();
    const [left, top] = [event.clientX - box.left, event.clientY - box.top];
    const time = this.graph.toDataXCoord(left);
    const near = (at, value) =>
      Math.hypot(this.graph.toDomXCoord(at) - left, this.graph.toDomYCoord(value) - top);
    const isInside = time >= view.range[0] && time <= view.range[1];
    view.plots.forEach((plot) => plot.follow(isInside ? time : null, plot === this ? near : null));
  }

  follow(time, near) {
    this.cursor.hidden = time === null;
    this.readout.textContent = time === null ? '' : this.content.describe(time, near);
    if (time !== null) this.cursor.style.left = `${this.graph.toDomXCoord(time)}px`;
  }

  remove() {
    view.plots.delete(this);
    this.graph.destroy();
  }
}
