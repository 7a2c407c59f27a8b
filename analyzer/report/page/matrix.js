// The host matrix. It is one stop for Tab, and the arrow keys move within it.

const usedMetrics = data.metrics.filter(
  ({key}) => key === 'wire_bytes' || data.matrix.cells[key].some(Boolean),
);
const chosenMetric = () =>
  usedMetrics.find((it) => it.key === choice.values.metric) ??
  usedMetrics.find((it) => it.key === 'wire_bytes');

const matrixName = (i) => data.matrix.hosts[i] ?? `${countText(data.matrix.host_total - i)} others`;

// The table then has that pair's connections, with those first that add most to the cell.
function cellLink(metric, from, to) {
  const key = metric.key.replace('retransmitted_bytes', 'retransmitted_packets');
  const column = CONNECTION_COLUMNS.find((it) => it.keys?.includes(key));
  return fragmentOf({
    filter: [from, to].map((i) => data.matrix.hosts[i] ?? OTHERS).join(' '),
    'sort.list': `-${column?.heading ?? 'Bytes'}`,
  });
}

function matrixCell(metric, value, share, from, to) {
  if (!value) return element('td');
  const text = valueText(metric.key, value);
  const label = `${matrixName(from)} → ${matrixName(to)}: ${text}`;
  const href = cellLink(metric, from, to);
  return element(
    'td',
    {style: `--share: ${Math.min(share, 1).toFixed(2)}`},
    element('a', {href, tabindex: -1, title: label, 'aria-label': label}, text),
  );
}

function fillMatrix() {
  const {hosts, cells} = data.matrix;
  const metric = chosenMetric();
  const values = groupsOf(hosts.length, cells[metric.key]);
  // The row and column of the other hosts would outshine all the rest.
  const most =
    Math.max(...values.flatMap((row, from) => row.filter((_, to) => hosts[from] && hosts[to]))) ||
    Math.max(...values.flat());
  const heading = (i, scope) =>
    element('th', {scope, title: matrixName(i)}, element('span', {}, matrixName(i)));
  const line = (row, from) =>
    element(
      'tr',
      {},
      heading(from, 'row'),
      row.map((value, to) => matrixCell(metric, value, value / most, from, to)),
    );
  const head = [element('th', {}, 'from\u00a0↓ to\u00a0→'), hosts.map((_, i) => heading(i, 'col'))];
  const longest = Math.max(...hosts.map((_, i) => matrixName(i).length));
  const table = element(
    'table',
    {style: `--columns: ${hosts.length}; --letters: ${longest}`},
    element('thead', {}, element('tr', {}, head)),
    element('tbody', {}, values.map(line)),
  );

  $('#metric').value = metric.key;
  $('#meaning').textContent =
    `${metric.meaning}, by the row’s host in its traffic with the ` +
    `column’s. The strongest colour is ${valueText(metric.key, most)}.`;
  $('#matrix').replaceChildren(fitted(table, 'dense packed'));
  $('#matrix a')?.setAttribute('tabindex', 0);
  fit($('#matrix .fit'));
}

// The nearest link that way, on the same line if there is one, so that every cell can be reached.
function cellAfterKey(cell, [across, down]) {
  const steps = (it) => [
    it.cellIndex - cell.cellIndex,
    it.parentNode.rowIndex - cell.parentNode.rowIndex,
  ];
  const ahead = ([x, y]) => x * across + y * down;
  const distance = ([x, y]) => ahead([x, y]) + 100 * Math.abs(x * down + y * across);
  return [...document.querySelectorAll('#matrix td a')]
    .filter((it) => ahead(steps(it.parentNode)) > 0)
    .sort((a, b) => distance(steps(a.parentNode)) - distance(steps(b.parentNode)))[0];
}

function showMatrix() {
  $('#hosts').hidden = data.matrix.hosts.length === 0;
  if ($('#hosts').hidden) return;
  const readOut = ({target}) => ($('#cell').textContent = target.closest('a')?.title ?? '');
  fillIn($('#metric'), {onchange: ({target}) => choose({metric: target.value}, 'hosts')}, [
    usedMetrics.map(({key, heading}) => element('option', {value: key}, heading)),
  ]);
  const listeners = {
    onmouseover: readOut,
    onfocusin(event) {
      $('#matrix [tabindex="0"]').tabIndex = -1;
      event.target.tabIndex = 0;
      readOut(event);
    },
    onkeydown(event) {
      if (!arrowOf(event)) return;
      cellAfterKey(event.target.parentNode, arrowOf(event))?.focus();
      event.preventDefault();
    },
  };
  fillIn($('#matrix'), listeners, []);
  follow(chosenMetric, fillMatrix);
}
