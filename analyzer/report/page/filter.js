// What the words of the connections' filter match.

const OTHERS = 'others'; // any host without a row of its own in the matrix
const NUMBER = /^(0x[\da-f]+|\d+)$/;

const addresses = new Set(allConnections.flatMap((it) => it.ends.map((end) => end.address)));
const endNumber = (end) => end.qpn ?? end.port;

// As findings write them: "QP 31".
const NAMED_NUMBERS = {
  qp: (it) => it.ends.map((end) => end.qpn),
  qpn: (it) => it.ends.map((end) => end.qpn),
  port: (it) => it.ends.map((end) => end.port ?? end.source_port),
  priority: (it) => it.ends.map((end) => end.priority),
  connection: (it) => [it.id],
};

// Arrows and the punctuation around a word say nothing, so a finding's words can be pasted.
function filterWords(text) {
  return text
    .toLowerCase()
    .replace(/\b(qpn?|port|priority|connection)[\s=]*(?=\d)/g, '$1=')
    .split(/[\s,()]+/)
    .map((word) => (addresses.has(word) ? word : word.replace(/[.:;]$/, '')))
    .filter((word) => /\p{L}|\d/u.test(word));
}

// A whole address or number matches only itself: 192.0.2.1 does not find 192.0.2.10.
function matcher(word, _, words) {
  const [name, digits = ''] = word.split(/[=/]/);
  const number = NUMBER.test(digits) ? Number(digits) : null;
  if (number !== null && Object.hasOwn(NAMED_NUMBERS, name)) {
    return (it) => NAMED_NUMBERS[name](it).includes(number);
  }
  if (number !== null && addresses.has(name)) {
    return (it) => it.ends.some((end) => end.address === name && endNumber(end) === number);
  }
  if (NUMBER.test(word)) return (it) => [it.id, ...it.ends.map(endNumber)].includes(Number(word));
  if (word === OTHERS || addresses.has(word)) {
    const isNamed = ({address}) =>
      word === OTHERS ? !data.matrix.hosts.includes(address) : address === word;
    // Named twice, it must be both ends, as on the matrix's diagonal.
    const times = Math.min(words.filter((it) => it === word).length, 2);
    return (it) => it.ends.filter(isNamed).length >= times;
  }
  return (it) =>
    [...it.ends.map(endText), ...it.findings, it.transport, it.carrier, it.protocol, it.severity]
      .filter(Boolean)
      .some((text) => text.toLowerCase().includes(word));
}

function matchingConnections() {
  const tests = filterWords(choice.values.filter ?? '').map(matcher);
  if (choice.values.troubled) tests.push((it) => it.findings.length > 0);
  return allConnections.filter((it) => tests.every((test) => test(it)));
}
