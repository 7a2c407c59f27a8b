// The embedded data. Everywhere else, a time is nanoseconds on the graphs' axis.

// Nanoseconds since 1970 have more digits than a double holds.
const MOMENT_KEY = '(?:start|first|last|origin|from|to)_ns';
const data = JSON.parse(
  $('#data').textContent.replace(new RegExp(`("${MOMENT_KEY}":)(-?\\d+)`, 'g'), '$1"$2"'),
  ((isMoment) => (key, value) =>
    typeof value === 'string' && isMoment.test(key) ? BigInt(value) : value)(
    new RegExp(`^${MOMENT_KEY}$`),
  ),
);
const {report, whole} = data;

// The axis starts with the capture, as the text report's offsets do, unless that is a wild time.
const DAY = 86400e9;
const startIsWild =
  data.timeline.steps.length > 0 && Number(data.timeline.origin_ns - report.capture.start_ns) > DAY;
const captureStart = (report.capture.window?.whole ?? report.capture).start_ns ?? 0n;
const axisZero = startIsWild ? data.timeline.origin_ns : captureStart;
const onAxis = (ns) => Number(ns - axisZero);

const timeline = (() => {
  const {steps, columns, width_ns: width, main_first: first, main_end: end} = data.timeline;
  const origin = onAxis(data.timeline.origin_ns);
  let number = 0;
  const starts = steps.map((step) => origin + (number += step) * width);
  const packets = columns.packets ?? [];
  return {
    width,
    origin,
    starts,
    columns,
    main: starts.length ? [starts[first], starts[end - 1] + width] : null,
    strayPackets: sum(packets) - sum(packets.slice(first, end)),
    hasStrays: end - first < starts.length,
  };
})();

function groupsOf(size, numbers) {
  return Array.from({length: numbers.length / size}, (_, i) =>
    numbers.slice(i * size, (i + 1) * size),
  );
}

const stretches = groupsOf(3, data.stretches.priority_start_length).map(
  ([priority, start, length]) => ({priority, start: start + timeline.origin, length}),
);

const connections = new Map([...data.featured, ...report.connections].map((it) => [it.id, it]));
const graphs = new Map(data.graphs.map((it) => [it.connection, it]));

function pointsOf(graph) {
  const kinds = Object.keys(graph.offered);
  let [time, frame, psn] = [timeline.origin, 0, 0];
  return groupsOf(4, graph.points).map(([timeStep, frameStep, psnStep, code]) => ({
    time: (time += timeStep),
    frame: (frame += frameStep),
    psn: (psn += psnStep),
    kind: kinds[code >> 3],
    isMarked: Boolean(code & 4),
    requester: (code & 1) ^ ((code >> 1) & 1),
  }));
}

const findingName = (finding) => finding.id + (finding.cause ? `:${finding.cause}` : '');
const endText = (end) => `${end.address}/${end.qpn ?? end.port ?? '–'}`;
const bothEnds = (connection, key) => sum(connection.ends.map((end) => end[key] ?? 0));
const workOf = (counters, key) => sum(Object.values(counters.completed).map((work) => work[key]));
