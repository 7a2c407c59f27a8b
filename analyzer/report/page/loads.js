// The tables of hosts and of points, with each direction's rate and its share of the link.

const LOAD_ROWS = 10;
const MOST_USE = 1.05; // beyond what timestamps explain, the speed is not that link's own

// A column has a heading, a value to sort by, and optionally that as text.
function sortableTable(id, allColumns, rows) {
  const columns = allColumns.filter((it, i) => !i || rows.some((row) => it.value(row)));
  const body = element('tbody');
  const more = element('button', {type: 'button', class: 'controls', onclick: () => fill(Infinity)});
  const style = (column) => (column.isName ? null : 'number');
  const cell = (column, row) =>
    element('td', {class: style(column)}, column.text(column.value(row), row));
  let limit = LOAD_ROWS;

  function fill(newLimit = limit) {
    limit = newLimit;
    body.replaceChildren(
      ...rows.slice(0, limit).map((row) =>
        element(
          'tr',
          {},
          columns.map((column) => cell(column, row)),
        ),
      ),
    );
    more.hidden = rows.length <= limit;
    more.textContent = `Show all ${countText(rows.length)}`;
  }

  function sort(column, heading) {
    const before = heading.getAttribute('aria-sort');
    const isDescending = before ? before === 'ascending' : !column.isName;
    const compare = (a, b) =>
      column.isName ? collator.compare(a ?? '', b ?? '') : (a ?? -Infinity) - (b ?? -Infinity) || 0;
    rows.sort((a, b) => (isDescending ? -1 : 1) * compare(column.value(a), column.value(b)));
    headings.forEach((it) => it.removeAttribute('aria-sort'));
    heading.setAttribute('aria-sort', isDescending ? 'descending' : 'ascending');
    fill();
  }

  const headings = columns.map((column, i) =>
    element(
      'th',
      {class: style(column)},
      element('button', {type: 'button', onclick: () => sort(column, headings[i])}, column.heading),
    ),
  );
  fill();
  const head = element('thead', {}, element('tr', {}, headings));
  return [element('div', {id, class: 'scroll loads'}, element('table', {}, head, body)), more];
}

function loadColumns(heading, loadOf) {
  const rate = (row) => loadOf(row)?.mean_bps;
  const use = (row) => {
    const share = isKnown(rate(row)) && row.speed_bps ? rate(row) / row.speed_bps : null;
    return share > MOST_USE ? null : share && Math.min(share, 1);
  };
  return [
    {heading, value: rate, text: rateText},
    {heading: 'Use', value: use, text: (share) => (isKnown(share) ? shareText(share) : '–')},
  ];
}

function pointLink(name) {
  const point = pointNamed(name);
  return viewAt(point) ? element('a', {href: `#point=${point}`}, name) : (name ?? '–');
}

function hostLink(address) {
  const isListed = [...connections.values()].some(({ends}) =>
    ends.some((end) => end.address === address),
  );
  return isListed ? element('a', {href: `#filter=${address}`}, address) : (address ?? '–');
}

const SPEED_COLUMN = {
  heading: 'Link',
  value: (it) => it.speed_bps,
  text: (speed) => roundText(rateText(speed)),
};

function hostTable() {
  const columns = [
    {heading: 'Host', isName: true, value: (it) => it.address, text: hostLink},
    {heading: 'Point', isName: true, value: (it) => hasPoints && it.point, text: pointLink},
    SPEED_COLUMN,
    ...loadColumns('Sent', (it) => it.sent),
    ...loadColumns('Received', (it) => it.received),
    {heading: 'Connections', value: (it) => it.connections, text: countText},
    {heading: 'XOFF sent', value: (it) => it.xoff_sent, text: countText},
  ];
  return [element('h3', {}, 'By host'), ...sortableTable('by-host', columns, [...report.hosts])];
}

function clockText(offset, point) {
  if (!isKnown(offset)) return '–';
  if (point.clock_reference === point.name) return 'base';
  return `${offset < 0 ? '−' : '+'}${durationText(Math.abs(offset))}`;
}

function pointTable() {
  const isSplit = (it) => it.directions.length === 2;
  const columns = [
    {heading: 'Point', isName: true, value: (it) => it.name, text: pointLink},
    {heading: 'Host', isName: true, value: (it) => it.host, text: hostLink},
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
  const weight = (it) => 2 * causes.some((cause) => cause.points.includes(it.name)) + (it.xoff > 0);
  const rows = [...report.points].sort((a, b) => weight(b) - weight(a));
  return [element('h3', {}, 'By point'), ...sortableTable('by-point', columns, rows)];
}
