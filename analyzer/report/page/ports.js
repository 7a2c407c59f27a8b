// What sFlow adds: the switches' ports, and each end's way through them.

function portCounter(heading, ...keys) {
  const value = ({port: {counters}}) =>
    keys.some((key) => isKnown(counters[key])) ? sum(keys.map((key) => counters[key])) : null;
  return countColumn(heading, value);
}

function portTable() {
  const rate = (side, index) => ({
    heading: keyText(side),
    value: (it) => (it.port[side].samples ? it.directions[index].mean_bps : null),
    text: rateText,
  });
  const troubles = [
    countColumn('Drops', (it) => it.port.drop_reports),
    portCounter('Discards', 'in_discards', 'out_discards'),
    portCounter('Errors', 'in_errors', 'out_errors'),
  ];
  const columns = [
    nameColumn('Port', (it) => it.name),
    nameColumn('Host', (it) => it.host, {text: hostCell}),
    SPEED_COLUMN,
    ...['in', 'out'].map(rate),
    {heading: 'Max queue', value: (it) => it.port.queue_bytes?.max, text: bytesText},
    timeColumn('Max delay', (it) => it.port.transit_ns?.max),
    ...troubles,
    portCounter('PFC', 'pfc_requests', 'pfc_indications'),
  ];
  const weight = (it) => 2 * isBlamed(it) + troubles.some((column) => column.value(it));
  const load = (it) => Math.max(...it.directions.map((each) => each.wire_bytes));
  const rows = report.points.filter((it) => it.port);
  rows.sort((a, b) => weight(b) - weight(a) || load(b) - load(a));
  return loadTable('by-port', 'Switch ports, with estimated RDMA rates', columns, rows);
}

function pathFacts({ends}) {
  const hop = ({agent, input, output}) => `${agent} (in ${input ?? '–'}, out ${output ?? '–'})`;
  return ends.map((end) => [`From ${end.address}`, end.path?.map(hop).join(' → ')]);
}
