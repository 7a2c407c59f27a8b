// The table of connections. Beyond the cap on rows, html_rows.c keeps the top of these columns.

const NAKS = ['nak_sequence', 'nak_rnr', 'nak_fatal'];
const counted = (connection, ...keys) => sum(keys.map((key) => bothEnds(connection, key)));

function counterColumn(heading, ...keys) {
  const isUnknown = (it) => it.ends.some((end) => end.unknown?.includes(keys[0]));
  return {
    heading,
    keys,
    value: (it) => counted(it, ...keys),
    text: (count, it) => (isUnknown(it) ? 'unknown' : countText(count)),
    isOptional: true,
  };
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

// The worst severity decides, and then how much went wrong.
const troubleOf = (it) =>
  (SEVERITIES[it.severity]?.rank ?? 0) * 1e15 + counted(it, 'retransmitted_packets', ...NAKS);

const CONNECTION_COLUMNS = [
  {
    heading: 'No.',
    value: (it) => it.id,
    startsUpward: true,
    text: (id) => connectionLink(id, [graphed.has(id) && '∿ ', id]),
  },
  nameColumn('From', (it) => endText(it.ends[0])),
  nameColumn('To', (it) => endText(it.ends[1])),
  nameColumn('Type', (it) => [it.transport, it.protocol].filter(Boolean).join(', ')),
  {heading: 'Bytes', value: (it) => bothEnds(it, 'wire_bytes'), text: bytesText},
  {heading: 'Goodput', value: goodput, text: rateText},
  timeColumn('p99', worstLatency, OPTIONAL),
  counterColumn('Resent', 'retransmitted_packets'),
  counterColumn('NAKs', ...NAKS),
  counterColumn('Timeouts', 'timeouts'),
  counterColumn('CE', 'ecn_ce'),
  counterColumn('CNPs', 'cnp'),
  counterColumn('Late', 'out_of_order_packets'),
  counterColumn('Unseen', 'unseen_packets'),
  counterColumn('Bad ICRC', 'icrc_bad'),
  nameColumn('Findings', troubleOf, {
    startsUpward: false,
    text: (_, it) =>
      it.severity &&
      badge(it.severity, [...new Set(it.findings.map((name) => name.split(':')[0]))].join(', ')),
  }),
];

function markChosenRow() {
  for (const row of document.querySelectorAll('#connections tbody tr')) {
    row.classList.toggle('chosen', Number(row.dataset.id) === chosen.id);
  }
}

function describeTable({rows, body}) {
  const isCut = connections.size < whole.selected;
  const filter = [choice.values.filter, choice.values.troubled && 'with findings'].filter(Boolean);
  $('#matching').textContent =
    `Showing ${countText(body.rows.length)} of ` +
    (filter.length ? `${countText(rows.length)} that match “${filter.join(', ')}”, among ` : '') +
    countText(connections.size) +
    (isCut ? ` listed, out of ${countText(whole.selected)}` : '') +
    '. ∿ has a graph.';
  markChosenRow();
}

function showConnections() {
  $('#connections').hidden = connections.size === 0;
  const table = new Table('list', CONNECTION_COLUMNS, allConnections, {
    sort: allConnections.some((it) => it.severity) ? '-Findings' : '-Bytes',
    onFill: describeTable,
  });
  $('#connections').append(table.node);
  $('#filter').addEventListener('input', ({target}) =>
    choose({filter: target.value}, 'connections', 'typing'),
  );
  $('#only-troubled').addEventListener('change', ({target}) =>
    choose({troubled: target.checked ? 1 : null}, 'connections'),
  );
  follow(
    () => [choice.values.filter, choice.values.troubled],
    () => {
      const {filter = '', troubled} = choice.values;
      if ($('#filter').value !== filter) $('#filter').value = filter;
      $('#only-troubled').checked = Boolean(troubled);
      table.show(matchingConnections());
    },
  );
}
