// A job's graphs: its ranks against time, and how long each operation took.

const TURN_STYLES = {
  waiting: {name: 'Ready, and waiting', shape: 'line', colour: 'faint', thickness: 0.2},
  running: {name: 'In the operation', shape: 'block', colour: 'running', thickness: 0.8},
  late: {name: 'Late', shape: 'block', colour: 'red', thickness: 0.8},
  absent: {name: 'Never entered', shape: 'block', colour: 'red', thickness: 0.8},
  stopped: {name: 'Stopped first', shape: 'block', colour: 'red', thickness: 0.8},
};
const LEAST_OPERATION = 4; // pixels; a narrower one is drawn as a whole, not rank by rank
const LEAST_TROUBLE = 3; // pixels each way, so that one late entry shows among any number
const LABEL_HEIGHT = 14;

function turnOf({start, unit, turns}, member) {
  const timeOf = (units) => (isKnown(units) ? start + units * unit : null);
  return {entered: timeOf(turns?.[2 * member]), finished: timeOf(turns?.[2 * member + 1])};
}

// These three give bars as [style, member, from, to].
function* ordinaryBars(job, operation) {
  for (const {index} of job.members) {
    const {entered, finished} = turnOf(operation, index);
    if (isKnown(entered)) yield ['waiting', index, entered, operation.lastEntry];
    if (finished > operation.lastEntry) yield ['running', index, operation.lastEntry, finished];
  }
}

function* lateBars(operation) {
  for (const [member, ns] of operation.late) {
    const entered = turnOf(operation, member).entered ?? operation.lastEntry;
    yield ['late', member, entered - ns, entered];
  }
}

function* hungBars({hang, members, operations}) {
  if (!hang) return;
  const last = operations.at(-1);
  for (const {index, address} of members) {
    const {entered, finished} = turnOf(last, index);
    const from = Math.max(finished ?? last.start, entered ?? last.start);
    const fault = hang.has_entered ? 'stopped' : 'absent';
    if (address === hang.host)
      yield [fault, index, hang.has_entered ? from : last.start, hangEnd(hang)];
    else if (isKnown(entered)) yield ['waiting', index, from, hangEnd(hang)];
  }
}

function drawBars(pen, x, y, bars) {
  const colours = new Map(Object.values(TURN_STYLES).map((it) => [it, colour(it.colour)]));
  const row = y(-1) - y(0);
  let previous;
  for (const [name, member, from, to] of bars) {
    const style = TURN_STYLES[name];
    const least = style.colour === 'red' ? LEAST_TROUBLE : 0;
    const height = Math.max(row < 4 && name === 'running' ? row : row * style.thickness, least);
    const width = Math.max(x(to) - x(from), least);
    if (style !== previous) pen.fillStyle = colours.get((previous = style));
    pen.fillRect(x(to) - width, y(-member) - height / 2, width, height);
  }
}

// As many as there is room for: first the members that a cause names, then every so many.
function rankTicks({members}, pixels) {
  const rows = (members.length * LABEL_HEIGHT) / pixels;
  const step = roundUp(Math.max(rows, 1));
  const named = [];
  for (const member of [
    ...members.filter((it) => it.cause),
    ...members.filter((it) => it.index % step === 0),
  ]) {
    if (named.every((it) => Math.abs(it.index - member.index) >= rows)) named.push(member);
  }
  return named.map(({index, ranks, address, cause}) => {
    const mark = cause ? `${causeMark(cause)} ` : '';
    const name = ranks ? `${cause && ranks.length > 2 ? '' : 'rank '}${ranks}` : address;
    return {
      v: -index,
      label: mark + shortened(name, AXIS_WIDTH + 7 - CHARACTER_WIDTH * mark.length),
    };
  });
}

function operationNear(job, time) {
  const distance = (it) => Math.max(it.start - time, time - it.end, 0);
  return job.operations.reduce((best, it) => (distance(it) < distance(best) ? it : best));
}

function turnText(operation, member) {
  const {entered} = turnOf(operation, member.index);
  const late = operation.late.find(([index]) => index === member.index)?.[1];
  const about = operation.unit > 1 ? 'about ' : '';
  const entry = isKnown(entered)
    ? `entered ${about}${durationText(entered - operation.start)} after the first`
    : `its entry is not ${operation.turns ? 'in the capture' : 'on this page'}`;
  return (
    `Operation ${operation.number}, ${memberText(member)}: ${entry}` +
    (late ? `, ${durationText(late)} late` : '')
  );
}

function ranksContent(job) {
  const count = job.members.length;
  const trouble = [...job.operations.flatMap((it) => [...lateBars(it)]), ...hungBars(job)];
  const used = new Set(['waiting', 'running', ...trouble.map(([name]) => name)]);
  return {
    title: job.pattern === 'ring' ? 'Ranks, in the order of the ring' : 'Ranks',
    height: 20 + Math.min(count * 20, count > 128 ? 512 : 384),
    styles: [...used].map((name) => TURN_STYLES[name]),
    ticks: (from, to, pixels) => rankTicks(job, pixels),
    prepare: () => [0.5 - count, 0.5],
    draw(pen, x, y, area) {
      const [from, to] = view.range;
      for (const it of job.operations.filter(({start, end}) => end >= from && start <= to)) {
        if (it.turns && x(it.end) - x(it.start) >= LEAST_OPERATION) {
          drawBars(
            pen,
            x,
            y,
            [...ordinaryBars(job, it)].sort(([a], [b]) => (a < b) - (a > b)),
          );
        } else {
          pen.fillStyle = colour('running');
          pen.fillRect(x(it.lastEntry), area.y, Math.max(x(it.end) - x(it.lastEntry), 0.5), area.h);
        }
      }
      drawBars(
        pen,
        x,
        y,
        trouble.filter((bar) => bar[3] >= from && bar[2] <= to),
      );
    },
    describe(time, near) {
      if (!near) return '';
      // A suspect wins over a neighbour that is only a little nearer.
      const reach = (it) => near(time, -it.index) - (it.cause ? LEAST_TROUBLE : 0);
      const member = job.members.reduce((best, it) => (reach(it) < reach(best) ? it : best));
      return turnText(operationNear(job, time), member);
    },
  };
}

function durationsContent(job) {
  const series = [
    ['duration', {name: 'From the last entry to the end', shape: 'circle', colour: 'blue'}],
    ['waited', {name: 'Wait for the last to enter', shape: 'up', colour: 'amber', hollow: true}],
  ];
  const inView = () =>
    job.operations.filter((it) => it.end >= view.range[0] && it.start <= view.range[1]);
  return {
    title: 'Operations',
    height: 110,
    styles: series.map(([, style]) => style),
    label: (ns) => roundText(durationText(ns)),
    prepare: () => [0, 1.2 * Math.max(1, ...inView().flatMap((it) => [it.duration, it.waited]))],
    draw(pen, x, y) {
      for (const [key, style] of series) {
        const known = inView().filter((it) => isKnown(it[key]));
        const shape = known.length > 100 ? {shape: 'dot', hollow: false} : {};
        drawMarks(
          pen,
          {...style, ...shape},
          known.map((it) => [x(it.lastEntry), y(it[key])]),
        );
      }
    },
    describe(time) {
      const {number, duration, waited, last} = operationNear(job, time);
      return (
        `Operation ${number}: ${last.address} entered last, by ${durationText(waited)}; ` +
        (isKnown(duration) ? `then it took ${durationText(duration)}` : 'incomplete')
      );
    },
  };
}
