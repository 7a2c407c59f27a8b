// The embedded data. Everywhere else, a time is nanoseconds on the graphs' axis.

// Nanoseconds since 1970 have more digits than a double holds.
const MOMENT_KEY = '(?:start|since|first|last|origin|from|to)_ns';
const isMoment = new RegExp(`^${MOMENT_KEY}$`);

function withMoments(node) {
  for (const [key, value] of Object.entries(node)) {
    if (typeof value === 'string' && isMoment.test(key)) node[key] = BigInt(value);
    else if (value && typeof value === 'object' && typeof value[0] !== 'number') withMoments(value);
  }
  return node;
}

const data = withMoments(
  JSON.parse(
    $('#data').textContent.replace(new RegExp(`("${MOMENT_KEY}":)(-?\\d+)`, 'g'), '$1"$2"'),
  ),
);
const {report, whole} = data;

// Switch ports from sFlow come last, and have no packets of their own.
const capturePoints = report.points.filter((it) => !it.port);
const hasPorts = capturePoints.length < report.points.length;
const hasPoints = capturePoints.length > 1;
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

function endOfRow([address, qpn, port, priority, goodput, ack, read, unknown, ...counts], kind) {
  const end = kind.transport === 'iWARP' ? {address, port} : {address, qpn, source_port: port};
  Object.assign(end, {priority, goodput_bps: goodput});
  end.ack_latency = isKnown(ack) ? {p99_ns: ack} : null;
  end.read_latency = isKnown(read) ? {p99_ns: read} : null;
  data.metrics.forEach(({key}, i) => (end[key] = counts[i] ?? 0));
  if (unknown) end.unknown = data.metrics.filter((_, i) => (unknown >> i) & 1).map((it) => it.key);
  return end;
}

// The short rows of html_rows.c, as the JSON report has a connection, less what they lack.
function connectionsOfRows() {
  let kind;
  return data.rows.flatMap((row) => {
    if (!Array.isArray(row)) {
      kind = row;
      return [];
    }
    const [id, frame, start, duration, severity, first, second, ...findings] = row;
    return {
      id,
      ...kind,
      first_frame: frame,
      start_ns: isKnown(start) ? (report.capture.start_ns ?? 0n) + BigInt(start) : null,
      duration_ns: duration,
      severity: Object.keys(SEVERITIES).find((it) => SEVERITIES[it].rank === severity) ?? null,
      findings: findings.map((it) => data.finding_names[it]),
      ends: [first, second].map((end) => endOfRow(end, kind)),
    };
  });
}

const inFull = [...data.featured, ...allGraphs.map((it) => it.connection), ...report.connections];
const detailed = new Set(inFull.map((it) => it.id));
const connections = new Map([...connectionsOfRows(), ...inFull].map((it) => [it.id, it]));
const allConnections = [...connections.values()].sort((a, b) => a.id - b.id);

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
