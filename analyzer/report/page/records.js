// Pauses, DCBX and any other list in the JSON report that has no layout of its own.

const LAID_OUT = ['causes', 'points', 'hosts', 'adapters', 'findings', 'connections'];
const RECORD_TITLES = {
  pause: 'Pauses',
  nvme: 'NVMe-oF queues',
  nfs: 'NFS connections',
  smb_direct: 'SMB Direct connections',
};

function recordColumn(key, records) {
  const isFigure = records.some((it) => ['number', 'bigint'].includes(typeof it[key]));
  const text = {connection: connectionLink, host: hostLink, point: pointLink}[key];
  return {
    heading: keyText(key),
    isName: !isFigure,
    value: (it) => (isFigure || !isKnown(it[key]) ? it[key] : valueText(key, it[key])),
    text: (value) => (text && isKnown(value) ? text(value) : valueText(key, value)),
  };
}

function recordTable(id, records) {
  const keys = [...new Set(records.flatMap(Object.keys))].filter((key) =>
    records.some((it) => isKnown(it[key])),
  );
  return new Table(id, keys.map((key) => recordColumn(key, records)), records).node;
}

// A record's members that are records themselves get a table of their own, with a row for each.
function nestedTables(id, records) {
  const isRecord = (value) => value?.constructor === Object;
  const nested = new Set(
    records.flatMap((it) => Object.keys(it).filter((key) => isRecord(it[key]))),
  );
  const outer = records.map((it) => Object.entries(it).filter(([key]) => !nested.has(key)));
  const inner = records.flatMap((it, i) =>
    [...nested]
      .filter((key) => Object.values(it[key] ?? {}).some(Boolean))
      .map((key) => [outer[i][0], ['part', keyText(key)], ...Object.entries(it[key])]),
  );
  return Object.entries({rows: outer, parts: inner})
    .filter(([, rows]) => rows.length)
    .map(([name, rows]) => recordTable(`${id}-${name}`, rows.map(Object.fromEntries)));
}

function addSection(id, title, ...content) {
  const heading = element('div', {class: 'bar'}, element('h2', {}, title));
  $('#capture').before(element('section', {id}, heading, content));
}

function showRecords() {
  for (const [key, records] of Object.entries(report)) {
    if (!Array.isArray(records) || !records.length || LAID_OUT.includes(key)) continue;
    addSection(key, RECORD_TITLES[key] ?? keyText(key), nestedTables(key, records));
  }
}
