// What the adapters counted, beside what the capture shows.

const isOfCountersAlone = report.points.length === 0 && report.adapters.length > 0;

const countersVerdict = () =>
  report.adapters.some((it) => it.dumps > 1)
    ? element('div', {class: 'card good'}, '✔ Nothing wrong was found in the counters.')
    : element('div', {class: 'card warning'}, 'One dump cannot tell what is wrong now.');

function counterTable() {
  const rows = report.adapters.flatMap((adapter) =>
    adapter.counters
      .filter((it) => (isKnown(it.counted) ? it.counted || it.captured : it.since_boot))
      .map((it) => ({adapter, ...it})),
  );
  const amount = (value, {event}) =>
    isKnown(value) ? (event.endsWith('_ns') ? durationText : countText)(value) : '–';
  const column = (heading, value) => ({heading, value, text: amount, isOptional: true});
  const columns = [
    nameColumn('Adapter', (it) => it.adapter.name, {
      text: (name, it) => hostLink(it.adapter.host, name),
    }),
    nameColumn('Event', (it) => it.title),
    column('Counted', (it) => it.counted),
    timeColumn('Over', (it) => it.adapter.interval_ns, OPTIONAL),
    column('Captured', (it) => it.captured),
    column('Since boot', (it) => (isKnown(it.counted) ? null : it.since_boot)),
    nameColumn('Comparison', (it) => it.remark ?? (it.agrees ? 'agrees' : null), OPTIONAL),
  ];
  return rows.length ? new Table('counted', columns, rows).node : note('They counted nothing.');
}

function showCounters() {
  if (!report.adapters.length) return;
  const isClean = causes.every((it) => it.severity === 'info');
  const left = leftOut(
    report.adapters.length,
    whole.adapters,
    'adapters',
    'CSV and JSON have all.',
  );

  addSection(
    'counters',
    'Counters',
    isOfCountersAlone && isClean && countersVerdict(),
    counterTable(),
    paragraphFacts(data.counter_notes.filter(([label]) => label && !label.startsWith('File'))),
    left && note(`Left out: ${left}`),
  );
  if (!isOfCountersAlone) return;
  $('#subtitle').textContent = `The counters of ${plural(whole.adapters, 'adapter')}`;
  $('#tiles').remove();
  $('#fabric').hidden = true;
  $('#findings').hidden = whole.complete;
}
