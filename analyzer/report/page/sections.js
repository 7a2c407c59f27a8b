// The parts of the page that are words: heading, findings, capture and what was left out.

const OCCURRENCES_SHOWN = 3;
const CONNECTIONS_SHOWN = 12;

// A selection, or the cap on rows, may have left it out.
const connectionLink = (id, text = id) =>
  connections.has(id) ? linkTo({connection: id}, text) : text;

function momentLink({start_ns: start, cost, connection, frames, point}) {
  return fragmentOf({
    at: onAxis(start),
    for: cost?.time_ns || null,
    connection: connections.has(connection) ? connection : null,
    frames: connections.has(connection) ? frames.join(',') : null,
    point: viewAt(pointNamed(point))?.point,
  });
}

// Without a timeline, as from summaries, a moment leads nowhere.
function timeLink(occurrence) {
  const text = offsetText(onAxis(occurrence.start_ns));
  return firstView ? element('a', {href: momentLink(occurrence)}, text) : text;
}

function showHeading() {
  const {capture, totals} = report;
  const files =
    capture.files
      .slice(0, 3)
      .map((file) => file.name.replace(/.*\/(?=.)/, ''))
      .join(', ') + (whole.files > 3 ? ` and ${whole.files - 3} more` : '');
  const title = capturePoints.length > 3 ? plural(capturePoints.length, 'capture point') : files;
  document.title = `${title} – rocescope report`;
  $('h1').textContent = title;
  const span = isKnown(capture.duration_ns) ? durationText(capture.duration_ns) : 'An unknown span';
  $('#subtitle').textContent = capture.packets
    ? `${span} from ${dateText(capture.start_ns)}`
    : 'No packets';
  if (report.sampling?.rate) {
    $('#subtitle').append(
      `. Sampled, 1 packet in ${countText(report.sampling.rate)}: counts and rates are estimates, ` +
        'and graphs show only the packets that were captured.',
    );
  }
  $('#version').textContent = `Made by rocescope ${data.version}.`;
  const counted = (...keys) =>
    totals.unknown?.includes(keys[0]) ? 'unknown' : countText(sum(keys.map((key) => totals[key])));
  $('#tiles').append(
    ...[
      [
        'RDMA packets',
        countText(hasPoints || totals.estimated ? totals.packets : capture.rdma_packets),
      ],
      ['Connections', countText(totals.connections)],
      [
        'Completed',
        capture.withheld.includes('work') ? 'unknown' : bytesText(workOf(totals, 'bytes')),
      ],
      ['Resent', counted('retransmitted_packets')],
      ['NAKs', counted('nak_sequence', 'nak_rnr', 'nak_fatal')],
      ['Timeouts', counted('timeouts')],
      ['CE / CNP', `${countText(totals.ecn_ce)} / ${countText(totals.cnp)}`],
      ['Pause frames', countText(totals.pause_frames)],
    ].map(([name, value]) => element('div', {}, element('dt', {}, name), element('dd', {}, value))),
  );
}

function occurrenceItem(occurrence, summary) {
  const {start_ns: start, connection, frames} = occurrence;
  const detail = occurrence.detail === summary ? '' : occurrence.detail;
  const isSender = (row) =>
    row.host && row.point === occurrence.point && occurrence.detail.startsWith(row.source);
  const pauser = report.pause.find(isSender)?.host;
  const parts = [
    isKnown(start) && timeLink(occurrence),
    connection && connectionLink(connection, `connection ${connection}`),
    frames.length &&
      `frame${frames.length > 1 ? 's' : ''} ${frames.join(', ')}${atPoint(occurrence.point ?? '')}`,
    pauser && `sent by ${pauser}`,
  ].filter(Boolean);
  return element('li', {}, joined(parts, ', '), parts.length > 0 && detail && ': ', detail);
}

function occurrenceList(finding) {
  const items = finding.occurrences.map((it) => occurrenceItem(it, finding.summary));
  const rest = items.splice(OCCURRENCES_SHOWN);
  const unlisted = finding.occurrence_total - finding.occurrences.length;
  if (!items.length) return isKnown(finding.first_ns) && timeLink({start_ns: finding.first_ns});
  const last = isKnown(finding.last_ns)
    ? `, the last at ${offsetText(onAxis(finding.last_ns))}`
    : '';
  const more = `… and ${countText(rest.length + unlisted)} more${last}`;
  return [
    element('ul', {}, items),
    rest.length > 0
      ? element(
          'details',
          {},
          element('summary', {}, more),
          element(
            'ul',
            {},
            rest,
            unlisted > 0 &&
              element('li', {class: 'faint'}, `${countText(unlisted)} more are not listed.`),
          ),
        )
      : unlisted > 0 && element('span', {class: 'faint'}, more),
  ];
}

function findingCard(finding, index) {
  const shown = finding.connections.filter((id) => connections.has(id)).slice(0, CONNECTIONS_SHOWN);
  const total = whole.narrowed
    ? allConnections.filter((it) => it.findings.includes(findingName(finding))).length
    : whole.finding_connections[index];
  const more = total - shown.length;
  const explains = (cause) => cause.explains.includes(findingName(finding));
  const isTold = causes.some((it) => explains(it) && it.summary === finding.summary);
  const isExplained =
    finding.occurrences.length > 0 && finding.occurrence_total <= OCCURRENCES_SHOWN;
  const isLinked =
    isExplained && shown.every((id) => finding.occurrences.some((it) => it.connection === id));
  return element(
    'article',
    {id: `finding-${index + 1}`, class: `card ${finding.severity}`},
    element(
      'div',
      {class: 'bar'},
      badge(finding.severity),
      element('h3', {}, `${index + 1}. ${finding.title}`),
      element('code', {class: 'faint'}, findingName(finding)),
    ),
    !isTold && element('p', {}, finding.summary),
    facts([
      ['Cause', joined(causes.filter(explains).map(causeLink), ', ')],
      ['Where', occurrenceList(finding)],
      ['Frames', !finding.occurrences.length && finding.frames.join(', ')],
      [
        'Connections',
        !isLinked &&
          shown.length > 0 && [
            joined(
              shown.map((id) => connectionLink(id)),
              ', ',
            ),
            more > 0 && [
              ' and ',
              linkTo({filter: findingName(finding)}, `${countText(more)} more`),
            ],
          ],
      ],
      [
        'In the logs',
        finding.status &&
          `Work completion status ${finding.status.code}, ${finding.status.name}, at the requester.`,
      ],
      ['What to do', !isTold && finding.advice],
      ['NIC counters', finding.counters && element('code', {}, finding.counters)],
    ]),
  );
}

function windowNote({from_ns: from, to_ns: to, whole: capture}) {
  return note(
    `This is a window, from ${from ? offsetText(onAxis(from)) : 'the start'} to ` +
      `${isKnown(to) ? offsetText(onAxis(to)) : 'the end'}, of a capture of ` +
      `${durationText(capture.duration_ns)}. The figures are the window’s. Findings are those ` +
      'that touch it, judged on the whole capture.',
  );
}

// Paragraphs of the text report. One without a label continues the last.
function paragraphFacts(paragraphs) {
  const rows = [];
  for (const [label, text] of paragraphs) {
    if (label || !rows.length) rows.push([label, []]);
    rows.at(-1)[1].push(element('div', {}, text));
  }
  return facts(rows);
}

const caveats = () => paragraphFacts(data.caveats);

function showFindings() {
  const card = (style, ...content) => element('div', {class: `card ${style}`}, content);
  const problems = report.capture.files.map((file) => file.problem).filter(Boolean);
  const isClean = [...causes, ...report.findings].every((it) => it.severity === 'info');
  const {nothing_analysed: nothingAnalysed, remarks} = report.capture;
  const extent = report.capture.window ? 'window' : 'capture';
  const isEmpty = whole.narrowed && whole.selected === 0;
  const isAllClear = isClean && !nothingAnalysed && !isEmpty;

  fillIn($('#findings'), {}, [
    !whole.complete &&
      card(
        'warning',
        badge('warning', 'Incomplete'),
        ' ',
        problems.join(' ') ||
          (report.capture.interrupted
            ? 'The run was interrupted.'
            : 'Not all of the input was analysed.'),
      ),
    report.capture.window && windowNote(report.capture.window),
    whole.narrowed &&
      note(
        `A selection leaves ${countText(whole.selected)} of ` +
          `${plural(whole.connections, 'connection')}. The totals, the timeline, the pauses and the ` +
          `figures in a finding’s summary are still of the whole ${extent}.`,
      ),
    nothingAnalysed && card('info', `${nothingAnalysed.replace('capture', extent)}.`),
    remarks.map((it) => note(`${it.label}: ${it.text}`)),
    isAllClear &&
      card(
        'good',
        element(
          'span',
          {class: 'badge'},
          `✔ Nothing wrong was found${whole.narrowed ? ' in the selection' : ''}.`,
        ),
        whole.untimed_pauses && ' But the pauses cannot be judged in full without --link-speed.',
        caveats(),
      ),
    !isClean && !report.findings.length && note('None, beyond what the causes say.'),
    report.findings.map(findingCard),
    !isAllClear && caveats(),
    whole.ignored.length > 0 && note(`Ignored: ${whole.ignored.join(', ')}`),
  ]);
}

function showCapture() {
  const {capture, totals} = report;
  const estimated = totals.estimated ? ', estimated' : '';
  const list = (items) =>
    items.length > 0 &&
    element(
      'ul',
      {},
      items.map((it) => element('li', {}, it)),
    );
  const counts = (entries) =>
    entries
      .filter(([, count]) => count)
      .map(([name, count]) => `${countText(count)} ${name}`)
      .join(', ');
  const interfaceText = (it, i) =>
    [
      it.name ?? `number ${i}`,
      `link type ${it.link_type}`,
      it.speed_bps && rateText(it.speed_bps),
      it.snap_length && `snap length ${it.snap_length}`,
      it.dropped_packets && `${countText(it.dropped_packets)} dropped`,
    ]
      .filter(Boolean)
      .join(', ');

  $('#capture').append(
    facts([
      [
        'Files',
        list(
          capture.files.map(
            (it) =>
              `${it.name} (${[it.format, it.compression].filter(Boolean).join(', ') || 'empty'})` +
              (hasPoints && it.points.length ? `: point ${it.points.join(', ')}` : '') +
              (it.formed_by.length ? `, formed by ${it.formed_by.join(' and ')}` : ''),
          ),
        ),
      ],
      ['Skipped', list(capture.skipped.map((it) => `${it.name} (${it.reason})`))],
      ['Interfaces', list(capture.interfaces.map(interfaceText))],
      ['Link speed', capture.link_speed_bps && rateText(capture.link_speed_bps)],
      ['Filter', capture.filter],
      ['Packets', `${countText(capture.packets)} (${bytesText(capture.bytes)})`],
      [
        'Of which',
        counts([
          ...Object.entries(capture.carriers),
          ['pause', totals.pause_frames],
          ...Object.entries(capture.other_packets),
        ]),
      ],
      [
        'Busiest of the rest',
        capture.other_traffic.map((it) => `${it.summary}: ${countText(it.packets)}`).join(', '),
      ],
      ['Wrapped in', capture.wrappers.join(', ')],
      [
        'Quality',
        counts([
          ['cut short', capture.truncated_packets],
          ['duplicated', capture.duplicate_packets],
          ['malformed', capture.malformed_packets],
          ['dropped by the capture', capture.dropped_packets],
          ['dropped by the mirror', capture.mirror_dropped_packets],
          ['pauses from too many senders', capture.over_limit.pause],
          ['DCBX from too many partners', capture.over_limit.dcbx],
          ['in too many ERSPAN sessions', capture.over_limit.erspan],
          ['MAC addresses not kept', capture.over_limit.stations],
          ['CM requests forgotten unanswered', capture.over_limit.cm],
          ['requests not timed', capture.over_limit.requests],
          ['responses not timed', capture.over_limit.responses],
        ]),
      ],
      [
        `ICRC${estimated}`,
        counts([
          ['good', totals.icrc_ok],
          ['bad', totals.icrc_bad],
          ['not checked', totals.icrc_unchecked],
        ]),
      ],
      [`Opcodes${estimated}`, counts(totals.opcodes.map((it) => [it.name, it.packets]))],
    ]),
  );
}

const leftOut = (shown, total, what, which) =>
  shown < total && `${countText(total - shown)} of ${countText(total)} ${what}. ${which}`;

function showLeftOut() {
  const thinned = allGraphs.filter((it) => thinningText(it.connection, it, pointsOf(it)));
  const items = [
    seen.timeline.main &&
      `Detail finer than ${roundText(durationText(seen.timeline.width))} on the timeline.`,
    seen.timeline.hasStrays &&
      `${plural(seen.timeline.strayPackets, 'RDMA packet')} timed more than a day ` +
        'away from the rest. “With stray times” shows them on the timeline.',
    startIsWild && `Times count from ${dateText(axisZero)}, not from the earliest timestamp.`,
    leftOut(
      connections.size,
      whole.selected,
      'connections, from the table',
      `It has the top ${data.column_top} of each column, the top of each cell of the matrix, and ` +
        'those that findings link to; --format csv lists all.',
    ),
    leftOut(
      detailed.size,
      connections.size,
      'listed connections’ lesser figures',
      '--format json has them.',
    ),
    leftOut(
      graphed.size,
      whole.selected,
      'connections’ graphs',
      '--connection gives that of any one.',
    ),
    report.findings.some((it) => it.occurrences.length < it.occurrence_total) &&
      'Findings’ later occurrences: only those listed are marked above the timeline.',
    thinned.length > 0 && `Some packets in ${plural(thinned.length, 'graph')}. Each says which.`,
    report.totals.evicted > 0 &&
      `${plural(report.totals.evicted, 'connection')} evicted to stay ` +
        'within --max-connections: in the totals and the timeline, but not in the table or the matrix.',
    leftOut(
      sum(views.map((it) => it.stretches.length)),
      sum(views.map((it) => it.pauses.total)),
      'pauses, from the PSN graphs',
      'They are shorter ' +
        `than ${durationText(Math.max(...views.map((it) => it.pauses.shortest_ns)))}; ` +
        'the timeline has all.',
    ),
    leftOut(
      data.matrix.hosts.filter(Boolean).length,
      data.matrix.host_total,
      'hosts’ own rows in the matrix',
      'They share the last.',
    ),
    leftOut(
      report.pause.length,
      whole.pause,
      'rows of pauses',
      '--format csv --table pause lists all.',
    ),
    leftOut(
      report.hosts.length,
      data.fabric?.host_total,
      'hosts’ loads',
      '--format json lists all.',
    ),
    !whole.narrowed &&
      leftOut(causes.length, data.fabric?.cause_total, 'causes', '--format json lists all.'),
    hasPoints &&
      leftOut(
        views.filter((it) => isKnown(it.point)).length,
        capturePoints.length,
        'points’ timelines and graphs',
        'A summary has none. For any other point, make a report of its capture alone.',
      ),
    leftOut(
      storageQueues.length,
      whole.queues,
      'storage queues',
      'They are the faster ones; the targets’ figures include them.',
    ),
    leftOut(report.dcbx.length, whole.dcbx, 'DCBX announcements', '--format json lists all.'),
    leftOut(report.capture.files.length, whole.files, 'file names', '--format json lists all.'),
    leftOut(
      report.capture.interfaces.length,
      whole.interfaces,
      'interfaces',
      '--format json lists all.',
    ),
    ...jobsLeftOut(),
    'The packets’ payload, always.',
  ];
  $('#left-out').append(
    element(
      'ul',
      {},
      items.filter(Boolean).map((it) => element('li', {}, it)),
    ),
  );
}
