// The tables of hosts and of points, with each direction's rate and its share of the link.

const LOAD_ROWS = 10;
const MOST_USE = 1.05; // beyond what timestamps explain, the speed is not that link's own

function loadTable(id, title, columns, rows) {
  const optional = columns.map((it, i) => ({...it, isOptional: i > 0}));
  return [element('h3', {}, title), new Table(id, optional, rows, {pageRows: LOAD_ROWS}).node];
}

function loadColumns(heading, loadOf) {
  const rate = (row) => loadOf(row)?.mean_bps;
  const use = (row) => {
    const share = isKnown(rate(row)) && row.speed_bps ? rate(row) / row.speed_bps : null;
    return share > MOST_USE ? null : share && Math.min(share, 1);
  };
  return [
    {heading, value: rate, text: rateText},
    {heading: `${heading}, of link`, value: use, text: shareText},
  ];
}

function pointLink(name) {
  const point = pointNamed(name);
  return viewAt(point) ? linkTo({point}, name) : (name ?? '–');
}

function hostLink(address, text = address) {
  return addresses.has(address) ? linkTo({filter: address}, text) : (text ?? '–');
}

const hostCell = (address) => hostLink(address);

const SPEED_COLUMN = {
  heading: 'Link',
  value: (it) => it.speed_bps,
  text: (speed) => roundText(rateText(speed)),
};

function hostTable() {
  const columns = [
    {heading: 'Host', isName: true, value: (it) => it.address, text: hostCell},
    {
      heading: 'Point',
      isName: true,
      value: (it) => (hasPoints || hasPorts ? it.point : null),
      text: pointLink,
    },
    SPEED_COLUMN,
    ...loadColumns('Sent', (it) => it.sent),
    ...loadColumns('Received', (it) => it.received),
    {heading: 'Connections', value: (it) => it.connections, text: countText},
    {heading: 'XOFF sent', value: (it) => it.xoff_sent, text: countText},
  ];
  return loadTable('by-host', 'By host', columns, report.hosts);
}

function clockText(offset, point) {
  if (!isKnown(offset)) return '–';
  if (point.clock_reference === point.name) return 'base';
  return `${offset < 0 ? '−' : '+'}${durationText(Math.abs(offset))}`;
}

const isBlamed = (point) => causes.some((cause) => cause.points.includes(point.name));

function pointTable() {
  const isSplit = (it) => it.directions.length === 2;
  const columns = [
    {heading: 'Point', isName: true, value: (it) => it.name, text: pointLink},
    {heading: 'Host', isName: true, value: (it) => it.host, text: hostCell},
    {heading: 'Clock', value: (it) => it.clock_offset_ns, text: clockText},
    SPEED_COLUMN,
    ...loadColumns('One way', (it) => (isSplit(it) ? it.directions[0] : null)),
    ...loadColumns('Other way', (it) => it.directions[1]),
    {
      heading: 'All ways',
      value: (it) => (isSplit(it) ? null : it.directions[0]?.mean_bps),
      text: rateText,
    },
    {heading: 'XOFF', value: (it) => it.xoff, text: countText},
  ];
  const weight = (it) => 2 * isBlamed(it) + (it.xoff > 0);
  const rows = [...capturePoints].sort((a, b) => weight(b) - weight(a));
  return loadTable('by-point', 'By point', columns, rows);
}
