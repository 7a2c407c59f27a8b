// The fabric as a graph: hosts in the first column, then points by their distance from a host.

const places = (data.fabric?.places ?? []).map((it) => ({
  ...it,
  name: report.points[it.point]?.name,
  links: [],
  causes: [],
}));

// One link for both directions between two places.
const links = (() => {
  const byEnds = new Map();
  for (const [from, to, flows, packets, losses, delay] of groupsOf(6, data.fabric?.hops ?? [])) {
    const key = String([Math.min(from, to), Math.max(from, to)]);
    if (!byEnds.has(key)) {
      byEnds.set(key, {ends: [places[from], places[to]], hops: [], losses: 0, causes: []});
      [from, to].forEach((end) => places[end].links.push(byEnds.get(key)));
    }
    byEnds.get(key).hops.push({from: places[from], to: places[to], flows, packets, losses, delay});
    byEnds.get(key).losses += losses;
  }
  return [...byEnds.values()];
})();

const placeText = (place) => place.host ?? place.name;
const neighboursOf = (place) => place.links.map(({ends}) => ends.find((it) => it !== place));
const placeOfHost = (address) => places.find((it) => address && it.host === address);
const placeOfPoint = (point) => places.find((it) => it.point === point);
const linkBetween = ([a, b]) => b && a?.links.find((it) => it.ends.includes(b));

// A cause marks its host or its points. One that lies between places marks the way there instead.
function markCause(cause) {
  const points = cause.point_indices.map(placeOfPoint).filter(Boolean);
  const named = cause.host ? [placeOfHost(cause.host)].filter(Boolean) : points;
  const example = [cause.example?.source, cause.example?.destination].map(placeOfHost);
  const link = !cause.host && linkBetween(points.length ? points : example);
  if (link) link.causes.push(cause);
  if (!link || (!cause.between && points.length)) named.forEach((it) => it.causes.push(cause));
}
causes.forEach(markCause);

const isIdle = (place) => !place.host && !place.links.length && !place.xoff;

// Each column is ordered by where its neighbours are in the one before, which spares crossings.
const placeColumns = (() => {
  const byName = (a, b) => collator.compare(placeText(a), placeText(b));
  const columns = [];
  const rest = new Set(places.filter((it) => !isIdle(it)));
  let column = places.filter((it) => it.host).sort(byName);
  while (rest.size) {
    if (!column.length) column = [...rest].sort(byName);
    column.forEach((it) => rest.delete(it));
    columns.push(column);
    const before = column;
    const rowsOf = (place) =>
      neighboursOf(place)
        .map((it) => before.indexOf(it))
        .filter((row) => row >= 0);
    const pull = (place) => sum(rowsOf(place)) / rowsOf(place).length;
    column = [...rest]
      .filter((it) => rowsOf(it).length)
      .sort((a, b) => pull(a) - pull(b) || byName(a, b));
  }
  return columns;
})();

// Gives each place its box, and returns the size of the whole. The margins hold the arcs.
function layOut(room) {
  const count = placeColumns.length;
  const rows = Math.max(...placeColumns.map((it) => it.length));
  const [height, gap] = rows > 20 ? [20, 4] : [36, 10];
  const width = Math.min(Math.max(room, count * 170), count * 420 + 120);
  const margin = width * (count > 1 ? 0.1 : 0.4);
  const boxWidth = Math.min((width - (count > 1 ? 3.2 : 1.05) * margin) / count, 220);
  const step = count > 1 ? (width - 2 * margin - boxWidth) / (count - 1) : 0;
  const total = rows * (height + gap) + gap;
  placeColumns.forEach((column, i) =>
    column.forEach((place, row) => {
      const middle = ((row + 0.5) * total) / column.length;
      place.box = {
        column: i,
        x: margin + i * step,
        y: middle - height / 2,
        width: boxWidth,
        height,
      };
    }),
  );
  return {width, height: total, margin};
}

// A curve from column to column, or an arc beside one. Also gives its middle, for a label.
function courseOf(link, size) {
  const [a, b] = link.ends.map((it) => it.box).sort((p, q) => p.column - q.column);
  const [ay, by] = [a, b].map((box) => box.y + box.height / 2);
  if (a.column !== b.column) {
    const [from, to] = [a.x + a.width, b.x];
    const x = (from + to) / 2;
    return {path: `M${from},${ay} C${x},${ay} ${x},${by} ${to},${by}`, x, y: (ay + by) / 2};
  }
  const reach = size.margin * (0.3 + 0.9 * Math.sqrt(Math.abs(by - ay) / size.height));
  const [from, bulge] = a.column ? [a.x + a.width, reach] : [a.x, -reach];
  return {
    path: `M${from},${ay} C${from + bulge},${ay} ${from + bulge},${by} ${from},${by}`,
    x: Math.min(Math.max(from + bulge * 0.75, 18), size.width - 18),
    y: (ay + by) / 2,
  };
}
