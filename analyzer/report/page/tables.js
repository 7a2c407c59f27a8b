// The connection table and the host matrix.

const PAGE_ROWS = 25;
const table = {column: null, isDescending: true, limit: PAGE_ROWS};

// Addresses sort by their numbers, so that .9 comes before .10.
const collator = new Intl.Collator('en', {numeric: true});

function counterColumn(heading, ...keys) {
  const value = (it) => sum(keys.map((key) => bothEnds(it, key)));
  const isUnknown = (it) => it.ends.some((end) => end.unknown?.includes(keys[0]));
  const text = (it) => (isUnknown(it) ? 'unknown' : countText(value(it)));
  return {heading, value, text, isOptional: true};
}

function worstLatency(connection) {
  const all = connection.ends.flatMap((end) =>
    Object.keys(LATENCIES).map((key) => end[key]?.p99_ns),
  );
  return all.some(isKnown) ? Math.max(...all.filter(isKnown)) : null;
}

function goodput(connection) {
  return connection.ends.some((end) => isKnown(end.goodput_bps))
    ? bothEnds(connection, 'goodput_bps')
    : null;
}

const COLUMNS = [
  {
    heading: 'No.',
    value: (it) => it.id,
    startsAscending: true,
    text: (it) => element('a', {href: `#connection=${it.id}`}, graphed.has(it.id) && '∿ ', it.id),
  },
  ...['From', 'To'].map((heading, i) => ({
    heading,
    value: (it) => endText(it.ends[i]),
    style: 'end',
    startsAscending: true,
  })),
  {
    heading: 'Type',
    value: (it) => [it.transport, it.protocol].filter(Boolean).join(', '),
    style: 'end',
    startsAscending: true,
  },
  {heading: 'Bytes', value: (it) => bothEnds(it, 'wire_bytes'), format: bytesText},
  {heading: 'Goodput', value: goodput, format: rateText},
  {heading: 'p99', value: worstLatency, format: durationText, isOptional: true},
  counterColumn('Resent', 'retransmitted_packets'),
  counterColumn('NAKs', 'nak_sequence', 'nak_rnr', 'nak_fatal'),
  counterColumn('Timeouts', 'timeouts'),
  counterColumn('CE', 'ecn_ce'),
  counterColumn('CNPs', 'cnp'),
  {
    heading: 'Findings',
    value: (it) => SEVERITIES[it.severity]?.rank ?? 0,
    style: 'words',
    text: (it) =>
      it.severity &&
      badge(it.severity, [...new Set(it.findings.map((name) => name.split(':')[0]))].join(', ')),
  },
].filter((column) => !column.isOptional || [...connections.values()].some(column.value));

// A whole address or number matches only itself: 192.0.2.1 does not find 192.0.2.10.
function matcher(word) {
  const namesOf = (it) =>
    it.ends
      .flatMap((end) => {
        const number = end.qpn ?? end.port;
        const forms = isKnown(number) ? [String(number), `0x${number.toString(16)}`] : [];
        return [end.address, ...forms, ...forms.map((form) => `${end.address}/${form}`)];
      })
      .concat(String(it.id));
  const plain = word.replace(/0x0+(?=.)/, '0x');
  const isWhole =
    /^(0x[\da-f]+|\d+)$/.test(plain) ||
    [...connections.values()].some((it) => namesOf(it).includes(plain));
  if (isWhole) return (it) => namesOf(it).includes(plain);
  return (it) =>
    [
      ...it.ends.map(endText),
      ...it.findings,
      ...Object.values(it).filter((value) => typeof value === 'string'),
    ].some((text) => text.toLowerCase().includes(word));
}

function matchingConnections() {
  const tests = $('#filter').value.toLowerCase().split(/\s+/).filter(Boolean).map(matcher);
  if ($('#only-troubled').checked) tests.push((it) => it.findings.length > 0);
  const compare = (a, b) =>
    typeof a === 'string' ? collator.compare(a, b) : (a ?? -1) - (b ?? -1);
  const sign = table.isDescending ? -1 : 1;
  return [...connections.values()]
    .filter((it) => tests.every((test) => test(it)))
    .sort((a, b) => sign * compare(table.column.value(a), table.column.value(b)));
}

function markChosenRow() {
  for (const row of document.querySelectorAll('#connections tbody tr')) {
    row.classList.toggle('chosen', Number(row.dataset.id) === chosen.id);
  }
}

function fillTable() {
  const matching = matchingConnections();
  const shown = matching.slice(0, table.limit);
  const textOf = (column, it) =>
    column.text ? column.text(it) : (column.format ?? String)(column.value(it));

  $('#connections tbody').replaceChildren(
    ...shown.map((it) =>
      element(
        'tr',
        {'data-id': it.id},
        COLUMNS.map((column) =>
          element('td', {class: column.style ?? 'number'}, textOf(column, it)),
        ),
      ),
    ),
  );
  document.querySelectorAll('#connections th').forEach((cell, i) => {
    if (COLUMNS[i] !== table.column) cell.removeAttribute('aria-sort');
    else cell.setAttribute('aria-sort', table.isDescending ? 'descending' : 'ascending');
  });
  const listed =
    connections.size < whole.selected ? ` listed, out of ${countText(whole.selected)}` : '';
  $('#matching').textContent =
    `Showing ${countText(shown.length)} of ` +
    `${countText(connections.size)}${listed}. ∿ has a graph.`;
  $('#more').hidden = shown.length === matching.length;
  $('#more').textContent = `Show all ${countText(matching.length)}`;
  markChosenRow();
}

function sortBy(column) {
  table.isDescending = column === table.column ? !table.isDescending : !column.startsAscending;
  table.column = column;
  fillTable();
}

function showTable() {
  $('#connections').hidden = connections.size === 0;
  $('#connections').append(
    element(
      'div',
      {class: 'scroll'},
      element(
        'table',
        {},
        element(
          'thead',
          {},
          element(
            'tr',
            {},
            COLUMNS.map((column) =>
              element(
                'th',
                {class: column.style ?? 'number'},
                element('button', {type: 'button', onclick: () => sortBy(column)}, column.heading),
              ),
            ),
          ),
        ),
        element('tbody'),
      ),
    ),
    element('button', {
      id: 'more',
      class: 'controls',
      type: 'button',
      onclick() {
        table.limit = Infinity;
        fillTable();
      },
    }),
  );
  $('#filter').addEventListener('input', fillTable);
  $('#only-troubled').addEventListener('change', fillTable);
  const isTroubled = [...connections.values()].some((it) => it.severity);
  sortBy(COLUMNS.find((column) => column.heading === (isTroubled ? 'Findings' : 'Bytes')));
}

function fillMatrix() {
  const {hosts, cells, host_total: total} = data.matrix;
  const metric = data.metrics.find((it) => it.key === $('#metric').value);
  const values = groupsOf(hosts.length, cells[metric.key]);
  // The row and column of the other hosts would outshine all the rest.
  const most =
    Math.max(...values.flatMap((row, from) => row.filter((_, to) => hosts[from] && hosts[to]))) ||
    Math.max(...values.flat());
  const name = (i) => hosts[i] ?? `${countText(total - i)} others`;
  const cell = (value, from, to) => {
    if (!value) return element('td');
    const text = valueText(metric.key, value);
    const weight = Math.round(8 + Math.min(value / most, 1) * (hosts.length > 12 ? 92 : 42));
    return element(
      'td',
      {
        title: `${name(from)} → ${name(to)}: ${text}`,
        style: `background: color-mix(in srgb, var(--blue) ${weight}%, var(--page))`,
      },
      element('a', {href: `#filter=${[hosts[from], hosts[to]].filter(Boolean).join('+')}`}, text),
    );
  };
  const density = hosts.length > 12 ? 'dense packed' : hosts.length > 6 ? 'dense' : null;

  $('#meaning').textContent =
    `${metric.meaning}, by the row’s host in its traffic with the ` +
    `column’s. The strongest colour is ${valueText(metric.key, most)}.`;
  $('#matrix').replaceChildren(
    element(
      'table',
      {class: density},
      element(
        'thead',
        {},
        element(
          'tr',
          {},
          element('th', {}, 'from ↓  to →'),
          hosts.map((_, i) => element('th', {}, element('span', {}, name(i)))),
        ),
      ),
      element(
        'tbody',
        {},
        values.map((row, from) =>
          element(
            'tr',
            {},
            element('th', {}, name(from)),
            row.map((value, to) => cell(value, from, to)),
          ),
        ),
      ),
    ),
  );
}

function showMatrix() {
  $('#hosts').hidden = data.matrix.hosts.length === 0;
  if ($('#hosts').hidden) return;
  const used = data.metrics.filter(
    ({key}) => key === 'wire_bytes' || data.matrix.cells[key].some(Boolean),
  );
  $('#metric').append(...used.map(({key, heading}) => element('option', {value: key}, heading)));
  $('#metric').value = 'wire_bytes';
  $('#metric').addEventListener('change', fillMatrix);
  fillMatrix();
}
