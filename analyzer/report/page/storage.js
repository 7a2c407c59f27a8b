// Storage, in the text report's tables: by target, the slowest commands, and by queue.

const STORAGE_ROWS = 10;
const STORAGE_PROTOCOLS = {nvme: 'NVMe-oF', nfs: 'NFS', smb_direct: 'SMB Direct'};
const STORAGE_SIDES = {
  target: 'The target’s time, with the trip there from the capture point and back',
  network: 'Moving data, and sending again what was lost',
  unclear: 'Silence that may hide a loss. A capture next to the target would tell',
};

const storageQueues = Object.entries(STORAGE_PROTOCOLS).flatMap(([key, protocol]) =>
  report[key].map((it) => ({
    ...it,
    protocol: connections.get(it.connection)?.protocol ?? protocol,
  })),
);

function fractionText(value) {
  if (!isKnown(value)) return '–';
  if (value >= 100) return countText(Math.round(value));
  return value > 0 && value < 0.01 ? '<0.01' : value.toFixed(value < 10 ? 2 : 1);
}

function queueEnd(queue, side) {
  const end = connections.get(queue.connection)?.ends[
    side === 'host' ? queue.host_end : 1 - queue.host_end
  ];
  return end ? endText(end) : queue[side];
}

const CONNECTION_NUMBER = {
  heading: 'No.',
  title: 'The connection',
  value: (it) => it.connection,
  text: (id) => connectionLink(id),
  startsUpward: true,
};
const QUEUE_COLUMN = nameColumn(
  'Queue',
  (it) => (it.queue === 0 ? 'admin' : it.queue?.toString()),
  OPTIONAL,
);
const TARGET_COLUMN = nameColumn('Address', (it) => it.target, {
  text: hostCell,
  title: 'The target',
});
const KIND_COLUMN = nameColumn('Kind', (it) => it.kind);

const WORK_COLUMNS = [
  countColumn('Commands', (it) => it.commands),
  countColumn('Failed', (it) => it.failed, OPTIONAL),
  {heading: 'IOPS', value: (it) => it.iops, text: fractionText},
  {heading: 'Bytes', value: (it) => it.bytes, text: bytesText},
];
const LATENCY_COLUMNS = ['p50', 'p99', 'Max'].map((name) =>
  timeColumn(name, (it) => it.latency?.[`${name.toLowerCase()}_ns`]),
);

const sideColumns = (valueOf, text) =>
  Object.entries(STORAGE_SIDES).map(([side, title]) => ({
    heading: keyText(side),
    title,
    value: (it) => valueOf(it, side) || null,
    text,
    isOptional: side === 'unclear',
  }));

const timeOfSide = (it, side) => it[`${side}_ns`];
const shareOfSide = (it, side) =>
  timeOfSide(it, side) / sum(Object.keys(STORAGE_SIDES).map((each) => timeOfSide(it, each)));

function storageTable(id, title, columns, rows, sort) {
  const table = () => new Table(id, columns, rows, {sort, pageRows: STORAGE_ROWS}).node;
  return rows.length > 0 && [element('h3', {}, title), table()];
}

function targetTable() {
  const columns = [
    TARGET_COLUMN,
    nameColumn('Protocol', (it) => it.protocol),
    KIND_COLUMN,
    ...WORK_COLUMNS,
    ...LATENCY_COLUMNS,
    ...sideColumns(shareOfSide, shareText),
  ];
  const title = 'Targets: latency, and whose time it is';
  return storageTable('targets', title, columns, report.storage_targets);
}

// The connection's graph may be thinned, so a link shows from the packet before to the one after.
function framesLink(text, {connection, frames, point}) {
  const at = viewAt(pointNamed(point)) ?? (hasPoints ? null : views[0]);
  const points = at?.graphs.has(connection) ? pointsOf(at.graphs.get(connection)) : [];
  const first = points.findLast((it) => it.frame <= frames[0]);
  const last = points.find((it) => it.frame >= frames[1]);
  if (!first || !last) return text;
  const moment = {at: first.time, for: last.time - first.time, frames: frames.join(',')};
  return linkTo({...moment, connection, point: at.point}, text);
}

function slowestTable() {
  const columns = [
    CONNECTION_NUMBER,
    TARGET_COLUMN,
    QUEUE_COLUMN,
    nameColumn('Command', (it) => it.command ?? it.kind),
    {heading: 'Size', value: (it) => it.bytes, text: bytesText, isOptional: true},
    timeColumn('Latency', (it) => it.latency_ns),
    ...sideColumns(timeOfSide, durationText),
    nameColumn('Frames', (it) => it.frames.join(', '), {text: framesLink}),
    nameColumn('At point', (it) => it.point, {text: pointLink, isOptional: true}),
  ];
  return storageTable('slowest', 'Slowest commands', columns, report.slowest_commands, '-Latency');
}

function queueTable() {
  const columns = [
    CONNECTION_NUMBER,
    ...['host', 'target'].map((side) =>
      nameColumn(keyText(side), (it) => queueEnd(it, side), {
        text: (end, it) => hostLink(it[side], end),
      }),
    ),
    nameColumn('Protocol', (it) => it.protocol),
    QUEUE_COLUMN,
    {
      heading: 'Mean depth',
      value: (it) => it.mean_depth,
      text: (depth) => fractionText(depth === 0 ? 0.001 : depth),
    },
    countColumn('Max depth', (it) => it.max_depth),
    countColumn('Open', (it) => it.open_commands, OPTIONAL),
    countColumn('Unmatched', (it) => it.unmatched_completions, OPTIONAL),
  ];
  return storageTable('queues', 'Queues', columns, storageQueues);
}

function workTables() {
  const rows = storageQueues.flatMap((queue) =>
    Object.entries(queue)
      .filter(([, work]) => work?.commands)
      .map(([kind, work]) => ({
        connection: queue.connection,
        target: queue.target,
        queue: queue.queue,
        kind,
        ...work,
      })),
  );
  const names = [CONNECTION_NUMBER, TARGET_COLUMN, QUEUE_COLUMN, KIND_COLUMN];
  const sizes = ['min', 'mean', 'max'].map((name) => ({
    heading: keyText(`${name} size`),
    value: (it) => it[`${name}_size`],
    text: bytesText,
    isOptional: true,
  }));
  const spans = Object.entries({Target: 'wait', Network: 'transfer'}).flatMap(([side, key]) =>
    ['p50', 'p99'].map((name) => timeColumn(`${side} ${name}`, (it) => it[key]?.[`${name}_ns`])),
  );
  const unclear = timeColumn('Unclear p99', (it) => it.unclear?.p99_ns || null, OPTIONAL);
  const times = [...names, ...LATENCY_COLUMNS, ...spans, unclear];
  return [
    storageTable(
      'commands',
      'Commands by queue',
      [...names, ...WORK_COLUMNS, ...sizes],
      rows,
      '-Commands',
    ),
    storageTable(
      'latencies',
      'Latency by queue',
      times,
      rows.filter((it) => it.latency),
      '-p99',
    ),
  ];
}

function showStorage() {
  $('#storage').hidden = storageQueues.length === 0;
  fillIn($('#storage'), {}, [targetTable(), slowestTable(), queueTable(), workTables()]);
}
