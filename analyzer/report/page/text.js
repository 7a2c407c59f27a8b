// Numbers as people read them, and elements. Text reaches the page only through text nodes.

const $ = (selector) => document.querySelector(selector);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const isKnown = (value) => value !== null && value !== undefined;

function fillIn(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (isKnown(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => isKnown(child) && child !== false));
  return node;
}

function element(tag, properties = {}, ...children) {
  return fillIn(document.createElement(tag), properties, children);
}

function svgElement(tag, properties = {}, ...children) {
  return fillIn(document.createElementNS('http://www.w3.org/2000/svg', tag), properties, children);
}

const joined = (items, separator) => items.flatMap((item, i) => (i ? [separator, item] : [item]));
const note = (...children) => element('p', {class: 'faint'}, children);

// The next Tab goes on from there.
function focusOn(node) {
  if (!node.hasAttribute('tabindex')) node.tabIndex = -1;
  node.focus({preventScroll: true});
}

const hasModifier = (event) => event.ctrlKey || event.altKey || event.metaKey;
const ARROWS = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]};
const arrowOf = (event) => (hasModifier(event) ? undefined : ARROWS[event.key]);

// Leaves out the rows that have nothing to say.
function facts(rows) {
  const filled = rows.filter(([, value]) => value && value.length !== 0);
  return element(
    'dl',
    {class: 'facts'},
    filled.map(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]),
  );
}

// Rounds as the text report does, which toFixed() alone does not.
function threeDigits(value) {
  const decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return (Math.floor(value * 10 ** decimals + 0.5) / 10 ** decimals).toFixed(decimals);
}

function scaled(value, step, units) {
  if (!isKnown(value)) return '–';
  let unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.length; unit++) value /= step;
  return `${unit ? threeDigits(value) : value.toFixed(0)} ${units[unit]}`;
}

const countText = (count) => (isKnown(count) ? count.toLocaleString('en-US') : '–');
const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;
const bytesText = (bytes) => scaled(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']);
const rateText = (bps) => scaled(bps, 1000, ['b/s', 'kb/s', 'Mb/s', 'Gb/s', 'Tb/s', 'Pb/s']);
const roundText = (text) => text.replace(/(\.\d*?)0+ /, '$1 ').replace('. ', ' ');

function durationText(ns) {
  for (const [from, seconds, unit] of [
    [259200, 86400, 'd'],
    [10800, 3600, 'h'],
    [600, 60, 'min'],
  ]) {
    if (ns >= from * 1e9) return `${threeDigits(ns / 1e9 / seconds)} ${unit}`;
  }
  return scaled(ns, 1000, ['ns', 'µs', 'ms', 's']);
}

function shareText(share) {
  if (!isKnown(share)) return '–';
  const tenths = Math.round(1000 * share);
  if (share > 0 && tenths === 0) return '<0.1%';
  if (share < 1 && tenths === 1000) return '>99.9%';
  return `${(tenths / 10).toFixed(tenths % 1000 ? 1 : 0)}%`;
}

// Cut, not rounded, as in the text report.
function offsetText(ns, decimals = 6) {
  const unit = 10 ** (9 - decimals);
  const seconds = (Math.floor(Math.abs(ns) / unit) * unit) / 1e9;
  return `${ns < 0 ? '−' : '+'}${seconds.toFixed(decimals)} s`;
}

// Takes nanoseconds since 1970, as a BigInt.
function dateText(ns) {
  const seconds = new Date(Number(ns / 1000000n)).toISOString().slice(0, 19).replace('T', ' ');
  return `${seconds}.${String((ns / 1000n) % 1000000n).padStart(6, '0')} UTC`;
}

const SEVERITIES = {
  error: {mark: '✖', name: 'Error', rank: 3},
  warning: {mark: '▲', name: 'Warning', rank: 2},
  info: {mark: '●', name: 'Note', rank: 1},
};

function badge(severity, text = SEVERITIES[severity].name) {
  return element('span', {class: `badge ${severity}`}, `${SEVERITIES[severity].mark}\u00a0${text}`);
}

// The JSON report's keys end in their units, so any of them can be shown without knowing it.
function keyText(key) {
  const acronyms =
    /\b(ack|cnp|dcbx|dscp|ecn|ets|crc|mpa|mtu|pfc|psn|qpn?|rnr|vlan|vni|xoff|xon|iops)\b/g;
  const words = key
    .replace(/_(ns|bps)$/, '')
    .replaceAll('_', ' ')
    .replace(acronyms, (word) => word.toUpperCase());
  return words[0].toUpperCase() + words.slice(1);
}

function valueText(key, value) {
  if (!isKnown(value)) return '–';
  if (typeof value === 'bigint') return offsetText(onAxis(value));
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return value.map((item) => valueText(key, item)).join(', ') || '–';
  if (typeof value === 'object') {
    const known = Object.entries(value).filter(([, inner]) => isKnown(inner));
    return known.map(([name, inner]) => `${keyText(name)} ${valueText(name, inner)}`).join(' · ');
  }
  if (typeof value !== 'number') return value;
  if (key.endsWith('_ns')) return durationText(value);
  if (key.endsWith('_bps')) return rateText(value);
  if (/(bytes|_size)$/.test(key)) return bytesText(value);
  const isName = /(^|_)(id|psn|qpn|port|frame|vlan|vni|mtu|value|connections?)$/.test(key);
  return isName ? String(value) : countText(value);
}
