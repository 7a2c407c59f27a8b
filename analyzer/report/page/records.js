// Pauses, DCBX and any other list in the JSON report that has no layout of its own.

const LAID_OUT = [
  ...['causes', 'points', 'hosts', 'adapters', 'findings', 'rules', 'connections'],
  ...['storage_targets', 'slowest_commands', 'nvme', 'nfs', 'smb_direct'],
];
const RECORD_TITLES = {pause: 'Pauses'};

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
  return new Table(
    id,
    keys.map((key) => recordColumn(key, records)),
    records,
  ).node;
}

function addSection(id, title, ...content) {
  const heading = element('div', {class: 'bar'}, element('h2', {}, title));
  $('#capture').before(element('section', {id}, heading, content));
}

function showRecords() {
  for (const [key, records] of Object.entries(report)) {
    if (!Array.isArray(records) || !records.length || LAID_OUT.includes(key)) continue;
    addSection(key, RECORD_TITLES[key] ?? keyText(key), recordTable(`${key}-rows`, records));
  }
}
