// The embedded data. Everywhere else, a time is nanoseconds on the graphs' axis.

// Nanoseconds since 1970 have more digits than a double holds.
const MOMENT_KEY = '(?:start|since|first|last|origin|from|to)_ns';
const data = JSON.parse(
  $('#data').textContent.replace(new RegExp(`("${MOMENT_KEY}":)(-?\\d+)`, 'g'), '$1"$2"'),
  ((isMoment) => (key, value) =>
    typeof value === 'string' && isMoment.test(key) ? BigInt(value) : value)(
    new RegExp(`^${MOMENT_KEY}$`),
  ),
);
const {report, whole} = data;

const hasPoints = report.points.length > 1;
const pointNamed = (name) => report.points.findIndex((it) => it.name === name);
const causes = report.causes.map((it, i) => ({...it, ...data.fabric.causes[i]}));

// Findings have numbers, so causes have letters.
function causeLetter(cause) {
  const index = causes.indexOf(cause);
  return String.fromCharCode(65 + (index % 26)).repeat(1 + Math.floor(index / 26));
}

// The axis starts with the capture, as the text report's offsets do, unless that is a wild time.
const DAY = 86400e9;
const originOf = (it) =>
  it.timeline.origin_ns - BigInt(report.points[it.point]?.clock_offset_ns ?? 0);
const firstView = data.views.find((it) => it.timeline.steps.length > 0);
const startIsWild =
  Boolean(firstView) && Number(originOf(firstView) - report.capture.start_ns) > DAY;
const captureStart = (report.capture.window?.whole ?? report.capture).start_ns ?? 0n;
const axisZero = startIsWild ? originOf(firstView) : captureStart;
const onAxis = (ns) => Number(ns - axisZero);

function timelineOf(series) {
  const {steps, columns, width_ns: width, main_first: first, main_end: end} = series.timeline;
  const origin = onAxis(originOf(series));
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
}

function groupsOf(size, numbers) {
  return Array.from({length: numbers.length / size}, (_, i) =>
    numbers.slice(i * size, (i + 1) * size),
  );
}

// What one point saw, on the common axis. `point` is null where the report has only one.
function viewOf(series) {
  const timeline = timelineOf(series);
  const origin = timeline.origin + Number(series.start_ns - series.timeline.origin_ns);
  return {
    point: series.point,
    timeline,
    pauses: series.stretches,
    stretches: groupsOf(3, series.stretches.priority_start_length).map(
      ([priority, start, length]) => ({priority, start: start + origin, length}),
    ),
    graphs: new Map(series.graphs.map((it) => [it.connection.id, {...it, origin}])),
  };
}

const views = data.views.map(viewOf);
const viewAt = (point) => views.find((it) => isKnown(point) && it.point === point);
const allGraphs = views.flatMap((it) => [...it.graphs.values()]);
const graphed = new Set(allGraphs.map((it) => it.connection.id));
const connections = new Map(
  [...data.featured, ...allGraphs.map((it) => it.connection), ...report.connections].map((it) => [
    it.id,
    it,
  ]),
);

// The view that the graphs show.
let seen = views[0];

function pointsOf(graph) {
  const kinds = Object.keys(graph.offered);
  let [time, frame, psn] = [graph.origin, 0, 0];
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
const atPoint = (name = report.points[seen.point]?.name) => (name ? ` at point ${name}` : '');
