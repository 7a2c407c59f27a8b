// The chosen connection: its graphs, figures and latency distributions.

const LATENCIES = {ack_latency: 'ACK latency', read_latency: 'READ and atomic latency'};
const chosen = {id: null, plots: []};

// On a logarithmic axis, in bars of equal width. `buckets` are [from, to, count].
function histogram(buckets, latency) {
  const [width, height, top, side, bars] = [560, 96, 14, 28, 84];
  const low = Math.log10(Math.max(buckets[0][0], 1)) - 0.05;
  const span = Math.max(Math.log10(buckets.at(-1)[1]) + 0.05 - low, 0.5);
  const x = (ns) => side + ((Math.log10(Math.max(ns, 1)) - low) / span) * (width - 2 * side);
  const barWidth = Math.max((width - 2 * side) / bars, x(1070) - x(1000));
  const counts = new Map();
  for (const [from, to, count] of buckets) {
    const bar = Math.floor(x((from + to) / 2) / barWidth);
    counts.set(bar, (counts.get(bar) ?? 0) + count);
  }
  const most = Math.max(...counts.values());
  const digits = span > 3 ? [1] : span > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const ticks = multiples(low - 1, low + span, 1)
    .flatMap((power) => digits.map((it) => it * 10 ** power))
    .filter((ns) => x(ns) >= side && x(ns) <= width - side);
  const percentiles = ['p50', 'p99'].filter(
    (name, i) => !i || x(latency.p99_ns) - x(latency.p50_ns) > 26,
  );

  return svgElement(
    'svg',
    {viewBox: `0 0 ${width} ${height + 18}`, role: 'img'},
    [...counts].map(([bar, count]) => {
      const size = Math.max((count / most) * (height - top - 4), 2);
      return svgElement(
        'rect',
        {x: bar * barWidth, y: height - size, width: barWidth - 1, height: size},
        svgElement('title', {}, plural(count, 'sample')),
      );
    }),
    svgElement('line', {x1: 0, x2: width, y1: height, y2: height}),
    ticks.map((ns) => [
      svgElement('line', {x1: x(ns), x2: x(ns), y1: height, y2: height + 4}),
      svgElement('text', {x: x(ns), y: height + 15}, roundText(durationText(ns))),
    ]),
    percentiles.map((name) => {
      const at = x(latency[`${name}_ns`]);
      return [
        svgElement('line', {class: 'percentile', x1: at, x2: at, y1: top, y2: height}),
        svgElement('text', {x: at, y: top - 4}, name),
      ];
    }),
  );
}

function latencyFigures(connection, graph) {
  return connection.ends.flatMap((end, i) =>
    Object.entries(LATENCIES).map(([key, name]) => {
      const latency = end[key];
      // Round trips differ from point to point, and the figures are of the end's own.
      const isOwn = !end.point || pointNamed(end.point) === seen.point;
      const buckets = groupsOf(3, (isOwn && graph?.ends[i][key]) || []);
      return (
        latency &&
        element(
          'figure',
          {class: 'latency'},
          element('h3', {}, `${name} of ${endText(end)}`),
          note(
            latency.samples && `${plural(latency.samples, 'sample')}: `,
            ['min', 'p50', 'p90', 'p99', 'max']
              .filter((it) => `${it}_ns` in latency)
              .map((it) => `${it} ${durationText(latency[`${it}_ns`])}`)
              .join(', '),
          ),
          buckets.length > 0 && histogram(buckets, latency),
        )
      );
    }),
  );
}

function figureText(end, key) {
  if (end.unknown?.includes(key)) return 'unknown';
  return (end.estimated?.includes(key) ? 'about ' : '') + valueText(key, end[key]);
}

// Rows are [name, meaning, what to show for an end]. Those that are empty for both are left out.
function endRows(connection) {
  const [first] = connection.ends;
  const described = [
    'address',
    'completed',
    'time',
    'congestion',
    'unknown',
    'estimated',
    'path',
    ...Object.keys(LATENCIES),
    ...data.metrics.map((metric) => metric.key),
  ];
  const nested = (group, name, text) =>
    [...new Set(connection.ends.flatMap((end) => Object.keys(end[group] ?? {})))].map((key) => [
      name(keyText(key)),
      null,
      (end) => end[group]?.[key] && text(key, end[group][key]),
    ]);
  return [
    ...Object.keys(first)
      .filter((key) => !described.includes(key))
      .map((key) => [keyText(key), null, (end) => isKnown(end[key]) && figureText(end, key)]),
    ...data.metrics.map(({key, heading, meaning}) => [
      heading,
      meaning,
      (end) => (end[key] || end.unknown?.includes(key)) && figureText(end, key),
    ]),
    ...nested(
      'completed',
      (verb) => `Completed ${verb.toUpperCase()}s`,
      (_, work) => work.messages && `${countText(work.messages)} (${bytesText(work.bytes)})`,
    ),
    ...nested(
      'time',
      (name) => `Time: ${name === 'RNR' ? 'waiting after RNR' : name.toLowerCase()}`,
      (_, ns) => `${durationText(ns)} (${shareText(ns / connection.duration_ns)})`,
    ),
    ...nested('congestion', (name) => name.replace(/before|after/, '$& CNPs'), valueText),
  ].filter(([, , text]) => connection.ends.some(text));
}

function endTable(connection) {
  return element(
    'table',
    {},
    element(
      'thead',
      {},
      element(
        'tr',
        {},
        element('th'),
        connection.ends.map((end) => element('th', {class: 'number'}, end.address)),
      ),
    ),
    element(
      'tbody',
      {},
      endRows(connection).map(([name, title, text]) =>
        element(
          'tr',
          {},
          element('th', {title}, name),
          connection.ends.map((end) => element('td', {class: 'number'}, text(end) || '–')),
        ),
      ),
    ),
  );
}

function connectionFacts(connection) {
  const shownElsewhere = ['id', 'ends', 'findings', 'severity'];
  return facts([
    [
      'Findings',
      joined(
        report.findings.flatMap((finding) =>
          connection.findings.includes(findingName(finding)) ? findingLink(finding) : [],
        ),
        ', ',
      ),
    ],
    ...pathFacts(connection),
    ...Object.entries(connection)
      .filter(([key, value]) => isKnown(value) && !shownElsewhere.includes(key))
      .map(([key, value]) => [keyText(key), valueText(key, value)]),
  ]);
}

function showSequences(parent, connection, graph) {
  if (!firstView) return; // no option gives a graph of sFlow or of a summary
  const points = graph ? pointsOf(graph) : [];
  const others = views.filter((it) => it !== seen && it.graphs.has(connection.id));
  if (others.length) {
    const atOther = ({point}) =>
      linkTo({point, connection: connection.id}, report.points[point].name);
    parent.append(
      note(
        `${points.length ? 'As seen' : 'No graph'}${atPoint()}. See it at: `,
        joined(others.map(atOther), ', '),
      ),
    );
  }
  if (!points.length && others.length) return;
  if (!points.length) {
    parent.append(
      note(
        detailed.has(connection.id)
          ? 'This page holds no graph of this connection. For one, add '
          : 'This page holds this connection’s main figures. For the rest and a graph, add ',
        element('code', {}, `--connection ${connection.id}`),
        '.',
      ),
    );
  } else {
    const requests = [0, 1].map(
      (requester) => points.filter((it) => it.requester === requester && it.kind !== 'ack').length,
    );
    for (const requester of requests[1] > requests[0] ? [1, 0] : [0, 1]) {
      const own = points.filter((it) => it.requester === requester);
      // A TCP receiver's silence is acknowledged too, which is no reason for a graph.
      if (isIwarp(connection) ? !requests[requester] : !own.length) continue;
      const height = requests[requester] * 20 < requests[1 - requester] ? 110 : 280;
      chosen.plots.push(new Plot(parent, sequenceContent(connection, requester, own, height)));
    }
    parent.append(note(thinningText(connection, graph, points)));
  }
}

const connectionText = (it) => `${it.id}: ${it.ends.map(endText).join(' ↔ ')}`;

function spanOf(connection) {
  if (!isKnown(connection?.start_ns) || !(connection.duration_ns < DAY)) return null;
  const start = onAxis(connection.start_ns);
  return [start, start + connection.duration_ns];
}

// The zoom stays when another connection is chosen, and may then hold nothing of it.
function tellIfOutOfView() {
  const span = chosen.plots.length > 0 && spanOf(connections.get(chosen.id));
  $('#elsewhen').hidden = !span || (span[1] >= view.range[0] && span[0] <= view.range[1]);
  if ($('#elsewhen').hidden) return;
  $('#elsewhen').replaceChildren(
    'This connection has no packets in the time that is in view. ',
    linkTo({connection: chosen.id, zoom: zoomText(padded(span, 0.02))}, 'Go to its packets.'),
  );
}

// The caller redraws.
function chooseConnection(id) {
  const connection = connections.get(id);
  const detail = $('#detail');
  chosen.plots.splice(0).forEach((plot) => plot.remove());
  chosen.id = id;
  detail.replaceChildren();
  $('#connection h2').textContent = `Connection ${id}`;
  $('#chosen').value = graphed.has(id) ? id : '';
  markChosenRow();
  if (!connection) {
    detail.append(
      note(
        'This page does not list it. To see it, add ',
        element('code', {}, `--connection ${id}`),
        '.',
      ),
    );
    return;
  }
  showSequences(detail, connection, seen.graphs.get(id));
  detail.append(
    element(
      'div',
      {class: 'columns'},
      fitted(endTable(connection), 'tight'),
      element(
        'div',
        {},
        latencyFigures(connection, seen.graphs.get(id)),
        connectionFacts(connection),
      ),
    ),
  );
  fit($('#detail .fit'));
}

function showConnection() {
  $('#connection').hidden = connections.size === 0;
  const withGraphs = [...graphed].sort((a, b) => a - b).map((id) => connections.get(id));
  $('#chosen').hidden = withGraphs.length === 0;
  $('#chosen').append(
    element('option', {value: '', hidden: ''}, 'Those with a graph'),
    ...withGraphs.map((it) =>
      element(
        'option',
        {value: it.id},
        connectionText(it),
        it.severity && ` ${SEVERITIES[it.severity].mark}`,
      ),
    ),
  );
  view.listeners.push(tellIfOutOfView);
  $('#chosen').addEventListener('change', ({target}) =>
    choose(completed({connection: target.value}), 'connection'),
  );
}
