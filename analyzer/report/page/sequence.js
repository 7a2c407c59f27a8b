// One requester's PSNs over time, in the manner of tcptrace. On iWARP, TCP's sequence numbers.

const ALL_PRIORITIES = 8;

const isIwarp = (connection) => connection.transport === 'iWARP';

// Later ones are drawn on top.
const POINT_STYLES = {
  ack: {name: 'Acknowledged', shape: 'line', colour: 'green'},
  reply: {name: 'Reply', shape: 'tick', colour: 'green'},
  sent: {name: 'Sent', shape: 'dot', colour: 'blue'},
  marked: CONGESTION_STYLES[0],
  cnp: CONGESTION_STYLES[1],
  late: {name: 'Late', shape: 'diamond', colour: 'amber', hollow: true},
  ...Object.fromEntries(
    ['resent', 'nak', 'rnr', 'timeout', 'fatal', 'damaged'].map((kind, i) => [
      kind,
      TROUBLE_STYLES[i],
    ]),
  ),
};

const EVIDENCE_STYLE = {name: 'Frames in question', shape: 'ring', colour: 'text', hollow: true};

// Gives each point a `value`: its PSN, counted from the requester's first without wrapping.
function unwrap(points, firstPsn, space) {
  const distance = (from, to, back) => ((to - from + back + space) % space) - back;
  let previous = null;
  for (const point of points.filter((it) => it.kind !== 'cnp')) {
    // Where a graph begins late, its first point may be most of the way round.
    point.value = previous
      ? previous.value + distance(previous.psn, point.psn, space / 2)
      : distance(firstPsn ?? point.psn, point.psn, space / 256);
    previous = point;
  }
}

// Whatever a response names, all that came before has arrived.
function acknowledgedSteps(points) {
  let highest = -Infinity;
  return points
    .filter((it) => it.kind === 'ack' || it.kind === 'reply')
    .map(({time, value}) => ({time, value: (highest = Math.max(highest, value))}));
}

function valuesInView(points, steps) {
  const [from, to] = view.range;
  const values = points.filter((it) => it.time >= from && it.time <= to).map((it) => it.value);
  const before = steps.filter((it) => it.time < from).at(-1);
  if (before) values.push(before.value);
  if (!values.length) return [0, 1];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const margin = Math.max((most - least) * 0.07, 1.5);
  return [least - margin, most + margin];
}

function drawSteps(pen, x, y, steps, end) {
  pen.beginPath();
  steps.forEach((step, i) => {
    pen.lineTo(x(step.time), y(step.value));
    pen.lineTo(x(steps[i + 1]?.time ?? end), y(step.value));
  });
  pen.strokeStyle = colour('green');
  pen.lineWidth = 1.4;
  pen.stroke();
}

// For each column of pixels, the share of its time that was paused.
function pausedShares(pauses, columns) {
  const [from, to] = view.range;
  const column = (time) => Math.min(Math.max((time - from) / (to - from), 0), 1) * columns;
  const shares = new Array(columns).fill(0);
  for (const {start, length, share = 1} of pauses) {
    const [left, right] = [column(start), column(start + length)];
    for (let i = Math.floor(left); i < right; i++) {
      shares[i] += share * (Math.min(right, i + 1) - Math.max(left, i));
    }
  }
  return shares;
}

// The shade follows the share. A tick at the top marks any pause, however short.
function drawPauses(pen, area, pauses) {
  pen.fillStyle = colour(PAUSE_STYLE.colour);
  pausedShares(pauses, Math.max(Math.round(area.w), 0)).forEach((share, i) => {
    if (share <= 0) return;
    pen.globalAlpha = 0.7;
    pen.fillRect(area.x + i, area.y, 1, 3);
    pen.globalAlpha = whole.untimed_pauses ? 0 : 0.25 * Math.min(share, 1);
    pen.fillRect(area.x + i, area.y, 1, area.h);
  });
  pen.globalAlpha = 1;
}

// Those of its priority. The timeline's buckets serve where the shortest pauses were not kept, and
// without a link speed, when only the XOFF frames are known.
function pausesOf(end) {
  const priorities = [end.priority, ALL_PRIORITIES];
  const {columns, starts, width} = seen.timeline;
  const isCoarse = seen.stretches.length < seen.pauses.total && binWidth() > width;
  if (!whole.untimed_pauses && !isCoarse) {
    return seen.stretches.filter((it) => priorities.includes(it.priority));
  }
  const key = (name) => (whole.untimed_pauses ? `xoff_${name}` : `paused_${name}_ns`);
  return priorities.flatMap((it) =>
    (columns[key(PRIORITIES[it])] ?? []).flatMap((value, i) =>
      value ? [{start: starts[i], length: width, share: value / width}] : [],
    ),
  );
}

// The packets of these frames and, for a NAK among them, the request that it names.
function evidenceAmong(points, frames) {
  const named = points.filter((it) => frames.includes(it.frame));
  const requestOf = (nak) =>
    points.findLast(
      (it) => it.frame < nak.frame && it.psn === nak.psn && ['sent', 'resent'].includes(it.kind),
    ) ?? [];
  return [...named, ...named.filter((it) => ['rnr', 'fatal'].includes(it.kind)).flatMap(requestOf)];
}

function sequenceContent(connection, requester, points, height) {
  const [end, peer] = [connection.ends[requester], connection.ends[1 - requester]];
  const number = isIwarp(connection) ? 'TCP sequence number' : 'PSN';
  unwrap(points, end.first_psn, isIwarp(connection) ? 2 ** 32 : 2 ** 24);
  const numbered = points.filter((it) => isKnown(it.value));
  const steps = acknowledgedSteps(points);
  const groups = Object.entries(POINT_STYLES)
    .map(([kind, style]) => ({
      kind,
      style,
      members: points.filter((it) => (kind === 'marked' ? it.isMarked : it.kind === kind)),
    }))
    .filter((group) => group.members.length);
  const isInView = (point) => point.time >= view.range[0] && point.time <= view.range[1];
  const pauseStyle = whole.untimed_pauses
    ? {name: 'XOFF, by any sender', shape: 'tick', colour: 'amber'}
    : {...PAUSE_STYLE, name: 'Share paused, by any sender'};
  const evidence = evidenceAmong(numbered, view.frames);

  return {
    hasEvidence: evidence.length > 0,
    title: `${number}s of ${endText(end)} → ${endText(peer)}`,
    height,
    styles: [
      ...groups.map((group) => group.style),
      ...(pausesOf(end).length ? [pauseStyle] : []),
      ...(evidence.length ? [EVIDENCE_STYLE] : []),
    ],
    label: (value) => (value > 0 ? '+' : '') + countText(value),
    prepare: () => valuesInView(numbered, steps),
    draw(pen, x, y, area) {
      drawPauses(pen, area, pausesOf(end));
      drawSteps(pen, x, y, steps, points.at(-1).time);
      for (const {style, members} of groups.filter((group) => group.kind !== 'ack')) {
        drawMarks(
          pen,
          style,
          members
            .filter(isInView)
            .map((it) => [x(it.time), isKnown(it.value) ? y(it.value) : area.y + area.h - 5]),
        );
      }
      drawMarks(
        pen,
        EVIDENCE_STYLE,
        evidence.map((it) => [x(it.time), y(it.value)]),
      );
    },
    describe(time, near) {
      // Trouble wins over a healthy point that is only a little nearer.
      const reach = (it) =>
        near(it.time, it.value) - (['sent', 'ack', 'reply'].includes(it.kind) ? 0 : 4);
      const close = near ? numbered.filter((it) => isInView(it) && reach(it) < 24) : [];
      const [point] = close.sort((a, b) => reach(a) - reach(b));
      return point
        ? `Frame ${point.frame}${atPoint()}, ${offsetText(point.time)}: ` +
            `${POINT_STYLES[point.kind].name}, ${number} ${point.psn}`
        : '';
    },
  };
}

// What of the connection is not on its graphs, as sentences.
function thinningText(connection, graph, points) {
  // TCP's ACKs are not among a connection's packets.
  const offered = sum(Object.values(graph.offered)) - (isIwarp(connection) ? graph.offered.ack : 0);
  const missed = graph.packets - offered;
  const thinned = Object.entries(graph.offered).flatMap(([kind, count]) => {
    const drawn = points.filter((it) => it.kind === kind).length;
    return drawn < count
      ? [`${POINT_STYLES[kind].name}: ${countText(drawn)} of ${countText(count)}`]
      : [];
  });
  return [
    thinned.length && `Thinned to fit (${thinned.join('; ')}). Every other kind is drawn in full.`,
    missed > 0 &&
      `The graph begins with frame ${points[0].frame}, and lacks ` +
        `${plural(missed, 'packet')} of any kind. --connection ${connection.id} follows this ` +
        'connection alone, and so keeps more of it.',
  ]
    .filter(Boolean)
    .join(' ');
}
