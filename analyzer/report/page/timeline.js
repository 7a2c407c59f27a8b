// The timeline's graphs. Each sums the buckets anew for the time in view.

const BINS = 240; // at most, across the view

const TROUBLE_STYLES = [
  {key: 'retransmitted_packets', name: 'Resent', shape: 'circle', colour: 'red', hollow: true},
  {key: 'nak_sequence', name: 'NAK', shape: 'down', colour: 'purple'},
  {key: 'nak_rnr', name: 'RNR NAK', shape: 'up', colour: 'amber'},
  {key: 'timeouts', name: 'Timeout', shape: 'diamond', colour: 'red'},
  {key: 'nak_fatal', name: 'Fatal NAK', shape: 'cross', colour: 'text', hollow: true},
  {key: 'icrc_bad', name: 'Bad ICRC', shape: 'square', colour: 'text', hollow: true},
];
const CONGESTION_STYLES = [
  {key: 'ecn_ce', name: 'CE mark', shape: 'square', colour: 'amber', hollow: true},
  {key: 'cnp', name: 'CNP', shape: 'up', colour: 'purple'},
];
const PAUSE_STYLE = {name: 'Paused', shape: 'block', colour: 'amber', opacity: 0.35};
const PRIORITIES = [0, 1, 2, 3, 4, 5, 6, 7, 'all'];

function binWidth() {
  const buckets = (view.range[1] - view.range[0]) / BINS / seen.timeline.width;
  return seen.timeline.width * roundUp(Math.max(buckets, 1));
}

// One column's sums, from a bin before the view to one after it.
class Bins {
  constructor(key) {
    this.width = binWidth();
    const before = Math.floor((view.range[0] - seen.timeline.origin) / this.width) - 1;
    this.start = seen.timeline.origin + before * this.width;
    this.sums = new Array(Math.ceil((view.range[1] - this.start) / this.width) + 1).fill(0);
    (seen.timeline.columns[key] ?? []).forEach((value, i) => {
      const bin = this.indexOf(seen.timeline.starts[i] + seen.timeline.width / 2);
      if (bin >= 0 && bin < this.sums.length) this.sums[bin] += value;
    });
  }

  indexOf(time) {
    return Math.floor((time - this.start) / this.width);
  }
  startOf(index) {
    return this.start + index * this.width;
  }
  at(time) {
    return this.sums[this.indexOf(time)] ?? 0;
  }

  get most() {
    return Math.max(...this.sums.slice(1, this.indexOf(view.range[1]) + 1));
  }

  // The top of the bars, from the axis and back to it.
  outline(pen, x, y) {
    pen.beginPath();
    pen.moveTo(x(this.start), y(0));
    this.sums.forEach((value, i) => {
      pen.lineTo(x(this.startOf(i)), y(value));
      pen.lineTo(x(this.startOf(i + 1)), y(value));
    });
    pen.lineTo(x(this.startOf(this.sums.length)), y(0));
  }
}

function ratesContent() {
  let wire;
  let good;
  const rate = (bytes) => (bytes * 8e9) / wire.width;
  return {
    title: `Rate${atPoint()}${hasPoints ? ', both ways together' : ''}`,
    height: 150,
    styles: [
      {name: 'Throughput', shape: 'line', colour: 'blue'},
      {name: 'Goodput (payload without resends)', shape: 'block', colour: 'wash'},
    ],
    label: (value) => roundText(rateText(value)),
    prepare() {
      [wire, good] = [new Bins('wire_bytes'), new Bins('goodput_bytes')];
      return [0, Math.max(rate(wire.most) * 1.1, 1)];
    },
    draw(pen, x, y) {
      good.outline(pen, x, (bytes) => y(rate(bytes)));
      pen.fillStyle = colour('wash');
      pen.fill();
      wire.outline(pen, x, (bytes) => y(rate(bytes)));
      pen.strokeStyle = colour('blue');
      pen.lineWidth = 1.4;
      pen.stroke();
    },
    describe: (time) =>
      `${offsetText(time)}: throughput ${rateText(rate(wire.at(time)))}, ` +
      `goodput ${rateText(rate(good.at(time)))}`,
  };
}

function drawEvents(pen, x, y, bins, style) {
  const [left, right] = view.range.map(x);
  const places = [];
  pen.fillStyle = colour(style.colour);
  pen.globalAlpha = 0.25;
  bins.sums.forEach((count, i) => {
    const [from, to] = [x(bins.startOf(i)), x(bins.startOf(i + 1))];
    if (count === 0 || to < left || from > right) return;
    pen.fillRect(from, y(count), Math.max(to - from - 0.5, 1), y(0) - y(count));
    // One among thousands must still clear the axis.
    places.push([(Math.max(from, left) + Math.min(to, right)) / 2, Math.min(y(count), y(0) - 5)]);
  });
  pen.globalAlpha = 1;
  drawMarks(pen, style, places);
}

function eventsContent(title, styles) {
  let all;
  return {
    title,
    styles,
    height: 100,
    label: countText,
    prepare() {
      all = styles.map((style) => new Bins(style.key));
      return [0, Math.max(...all.map((bins) => bins.most), 1) * 1.2];
    },
    draw: (pen, x, y) => all.forEach((bins, i) => drawEvents(pen, x, y, bins, styles[i])),
    describe: (time) =>
      all.map((bins, i) => `${styles[i].name} ${countText(bins.at(time))}`).join(', '),
  };
}

// Without a link speed a pause has no length, and the strip counts the XOFF frames instead.
function pauseContent(priority, hasAxis) {
  const isTimed = `paused_${priority}_ns` in seen.timeline.columns;
  let xoff;
  let paused;
  return {
    title: priority === 'all' ? 'Pauses, whole link (802.3x)' : `Pauses, priority ${priority}`,
    height: hasAxis ? 50 : 34,
    isStrip: true,
    hasAxis,
    styles: [
      {name: isTimed ? 'Share of time paused' : 'XOFF frames', shape: 'block', colour: 'amber'},
    ],
    label: () => (isTimed ? '100%' : countText(xoff?.most)),
    prepare() {
      [xoff, paused] = [new Bins(`xoff_${priority}`), new Bins(`paused_${priority}_ns`)];
      return [0, 1.15];
    },
    draw(pen, x, y) {
      const share = (value) =>
        isTimed ? Math.min(value / paused.width, 1) : value / (xoff.most || 1);
      (isTimed ? paused : xoff).outline(pen, x, (value) =>
        Math.min(y(share(value)), y(0) - 2 * Math.sign(value)),
      );
      pen.fillStyle = colour('amber');
      pen.fill();
    },
    describe: (time) =>
      `${countText(xoff.at(time))} XOFF` +
      (isTimed ? `, paused ${shareText(paused.at(time) / paused.width)}` : ''),
  };
}

// Each finding's number, at the moments of its occurrences.
function showFindingMarks(marks, graph) {
  const taken = [];
  marks.replaceChildren();
  report.findings.forEach((finding, index) => {
    for (const occurrence of finding.occurrences.filter((it) => isKnown(it.start_ns))) {
      const time = onAxis(occurrence.start_ns);
      const left = graph.toDomXCoord(time);
      const isHidden = taken.some((other) => Math.abs(other - left) < 38);
      if (time < view.range[0] || time > view.range[1] || isHidden) continue;
      taken.push(left);
      marks.append(
        element(
          'a',
          {
            href: momentLink(occurrence),
            class: finding.severity,
            style: `left: ${left}px`,
            title: `${finding.title}: ${occurrence.detail}`,
          },
          badge(finding.severity, index + 1),
        ),
      );
    }
  });
}

const ZOOM_KEYS = [
  {text: '←', title: 'Earlier', keys: ['ArrowLeft'], act: () => zoomBy(1, -0.4)},
  {text: '→', title: 'Later', keys: ['ArrowRight'], act: () => zoomBy(1, 0.4)},
  {text: '+', title: 'Zoom in', keys: ['+', '='], act: () => zoomBy(0.5)},
  {text: '−', title: 'Zoom out', keys: ['-', '−', '_'], act: () => zoomBy(2)},
];

// Not where the key has a meaning of its own, as in a field or the matrix.
function onZoomKey(event) {
  if (event.defaultPrevented || hasModifier(event)) return;
  if (event.target.matches('select, input[type=search]')) return;
  const zoom = ZOOM_KEYS.find((it) => it.keys.includes(event.key));
  if (!zoom) return;
  zoom.act();
  event.preventDefault();
}

function zoomButtons() {
  const everything = () =>
    padded([seen.timeline.starts[0], seen.timeline.starts.at(-1) + seen.timeline.width], 0.01);
  const everyTime = report.capture.window ? 'Whole window' : 'Whole capture';
  const buttons = [
    ...ZOOM_KEYS.map(({text, title, act}) => [text, title, act]),
    [everyTime, everyTime, showEverything],
    views.some((it) => it.timeline.hasStrays) && [
      'With stray times',
      'With stray times',
      () => showRange(everything()),
    ],
  ];
  return buttons
    .filter(Boolean)
    .map(([text, title, onclick]) =>
      element('button', {type: 'button', title, 'aria-label': title, onclick}, text),
    );
}

const timelinePlots = [];

// The caller redraws.
function fillTimeline() {
  const section = $('#plots');
  timelinePlots.splice(0).forEach((plot) => plot.remove());
  section.replaceChildren(
    element('div', {id: 'marks', hidden: report.findings.length ? null : ''}),
  );
  $('#point').value = seen.point;
  if (!seen.timeline.main) return;

  const add = (content) => timelinePlots.push(new Plot(section, content));
  add(ratesContent());
  const absent = [];
  for (const [title, styles, nothing] of [
    ['Resends and NAKs', TROUBLE_STYLES, ['resends', 'NAKs']],
    ['Congestion', CONGESTION_STYLES, ['CE marks', 'CNPs']],
  ]) {
    const present = styles.filter((style) => style.key in seen.timeline.columns);
    if (present.length) add(eventsContent(title, present));
    else absent.push(...nothing);
  }
  const paused = PRIORITIES.filter((priority) => `xoff_${priority}` in seen.timeline.columns);
  paused.forEach((it) => add(pauseContent(it, it === paused.at(-1))));
  if (!paused.length) absent.push('pauses');
  if (absent.length) {
    section.append(
      note(
        `The capture${atPoint()} holds no ` +
          `${absent.join(', ').replace(/, ([^,]*)$/, ' or $1')}.`,
      ),
    );
  }
  if (whole.untimed_pauses) {
    section.append(
      note(
        'How long a pause lasts depends on the link speed, which the capture ' +
          'does not give. Add ',
        element('code', {}, '--link-speed'),
        ' to see it.',
      ),
    );
  }
}

function showPointChoice() {
  const text = ({name, host}) => (host ? `${name} (${host})` : name);
  $('#point').hidden = !isKnown(seen.point);
  if (!isKnown(seen.point)) return;
  $('#point').append(
    ...views.map(({point}) => element('option', {value: point}, text(report.points[point]))),
  );
  $('#point').addEventListener('change', ({target}) =>
    choose(completed({point: target.value}), 'timeline'),
  );
}

function showTimeline() {
  $('#timeline').hidden = !firstView;
  if (!firstView) return;
  showPointChoice();
  $('#zoom').append(...zoomButtons());
  view.listeners.push(() => {
    if (!seen.timeline.main) return;
    showFindingMarks($('#marks'), timelinePlots[0].graph);
    $('#window').textContent =
      `${view.range.map((time) => offsetText(time)).join(' to ')}, ` +
      `in steps of ${roundText(durationText(binWidth()))}`;
  });
}
