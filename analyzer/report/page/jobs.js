// The jobs of html_jobs.c, one at a time: its graphs, its ranks' time and its operations.

const JOB_ROWS = 10;
const RANK_ACTIVITIES = [
  ['Sending', 'blue', 'Sending data'],
  ['For receiver', 'purple', 'Waiting for the next rank to be ready'],
  ['For upstream', 'running', 'Ready, and waiting for data'],
  ['Network', 'red', 'Held up by the network'],
  ['Outside', 'line', 'Not in an operation'],
];

const memberText = ({address, ranks}) =>
  ranks ? `${address} (rank${ranks.includes(',') ? 's' : ''} ${ranks})` : address;
const hangEnd = (hang) => onAxis(hang.since_ns) + hang.cost.time_ns;

// As nccl-tests prints it.
function busRateText(bps) {
  const rate = bps / 8e9;
  return isKnown(bps) ? `${rate.toFixed(rate < 1 ? 3 : rate < 100 ? 2 : 0)} GB/s` : '–';
}

function jobOf(job) {
  const own = causes.filter((it) => it.job === job.number);
  const members = job.members.map(
    ([address, ranks, timesLast, timesLate, late, ...times], index) => {
      const cause = [...own, ...causes].find(
        (it) => it.host === address && (it.job ?? job.number) === job.number,
      );
      return {index, address, ranks, timesLast, timesLate, late, times, cause};
    },
  );
  const operations = job.operations.map((row, i) => {
    const [after, entry, length, last, waited, duration, bytes, busRate, late, unit, turns] = row;
    const start = onAxis(job.start_ns) + after;
    return {
      number: job.skipped + i + 1,
      start,
      lastEntry: start + entry,
      end: start + length,
      last: members[last],
      late: groupsOf(2, late),
      ...{waited, duration, bytes, busRate, unit, turns},
    };
  });
  return {...job, members, operations, hang: own.find((it) => it.id === 'hang')};
}

const jobs = data.jobs.map(jobOf);
const jobNumbered = (number) => jobs.find((it) => it.number === number);

// A hang sends nothing, so the view takes in the beginning of its silence.
const jobSpans = jobs
  .filter((it) => it.operations.length)
  .map(({operations, hang}) => {
    const [start, end] = [operations[0].start, operations.at(-1).end];
    return [start, hang ? Math.max(end, Math.min(hangEnd(hang), end + (end - start) / 4)) : end];
  });

function operationLink(job, {start, end, number}, text = number) {
  return linkTo({job: job.number, zoom: zoomText(padded([start, end], 0.6))}, text);
}

// For a cause's card.
function jobEvidence(cause) {
  const job = jobNumbered(cause.job);
  const operation = job?.operations.find((it) => it.number === cause.operation);
  if (!operation) return null;
  return [
    linkTo({job: job.number, zoom: 'all'}, 'The ranks against time'),
    ', ',
    operationLink(job, operation, `operation ${operation.number}`),
  ];
}

const shareOf = ({times}, activity) =>
  sum(times) > 0 && isKnown(times[0]) ? times[activity] / sum(times) : null;
const swatch = (name, style) => element('span', {style: `background: var(--${name}); ${style}`});

function timeBar(_, member) {
  const part = ([, name], i) => swatch(name, `flex: ${shareOf(member, i) ?? 0}`);
  return element('span', {class: 'shares'}, RANK_ACTIVITIES.map(part));
}

function memberTable(job) {
  const columns = [
    nameColumn('Rank', (it) => it.ranks, OPTIONAL),
    nameColumn('Host', (it) => it.address, {
      text: (address, {cause}) => [hostLink(address), cause && [' ', causeBadge(cause)]],
    }),
    nameColumn('Time', (it) => shareOf(it, RANK_ACTIVITIES.length - 1), {text: timeBar}),
    ...RANK_ACTIVITIES.map(([heading, , title], i) => ({
      heading,
      title,
      value: (it) => shareOf(it, i),
      text: shareText,
    })),
    countColumn('Last in', (it) => it.timesLast, {title: 'How often it was the last to enter'}),
    countColumn('Times late', (it) => it.timesLate, OPTIONAL),
    timeColumn('Late by', (it) => (it.timesLate ? Math.floor(it.late / it.timesLate) : null), {
      title: 'On average, when it was late',
      isOptional: true,
    }),
  ];
  // Where the table cannot show them all, those that matter come first.
  const weight = (it) => (it.cause ? 1e18 : 0) + it.late + it.times[3];
  const rows = [...job.members];
  if (rows.length > PAGE_ROWS) rows.sort((a, b) => weight(b) - weight(a));
  const key = ([heading, name]) =>
    element(
      'span',
      {class: 'key'},
      element('span', {class: 'shares'}, swatch(name, 'flex: 1')),
      heading,
    );
  return [
    element(
      'div',
      {class: 'bar'},
      element('h3', {}, 'Where the ranks’ time went'),
      RANK_ACTIVITIES.map(key),
    ),
    new Table(`ranks-${job.number}`, columns, rows, {
      pageRows: rows.length > PAGE_ROWS ? JOB_ROWS : PAGE_ROWS,
    }).node,
  ];
}

function operationTable(job) {
  const columns = [
    {
      heading: 'No.',
      value: (it) => it.number,
      startsUpward: true,
      text: (_, it) => operationLink(job, it),
    },
    {
      heading: 'Began',
      value: (it) => it.start,
      startsUpward: true,
      text: (time) => offsetText(time),
    },
    nameColumn('Last to enter', (it) => memberText(it.last)),
    timeColumn('By', (it) => it.waited, {title: 'After the one before it'}),
    timeColumn('Then took', (it) => it.duration, {
      text: (ns) => (isKnown(ns) ? durationText(ns) : 'incomplete'),
    }),
    timeColumn('In all', (it) => it.end - it.start, {
      title: 'From the first entry to the last byte',
    }),
    {heading: 'Data', value: (it) => it.bytes, text: bytesText},
    {heading: 'Bus bandwidth', value: (it) => it.busRate, text: busRateText, isOptional: true},
  ];
  const sort = job.operations.length > JOB_ROWS ? '-In all' : 'No.';
  return [
    element('h3', {}, 'Operations'),
    new Table(`operations-${job.number}`, columns, job.operations, {sort, pageRows: JOB_ROWS}).node,
  ];
}

const jobPlots = [];

function fillJob(job) {
  const section = $('#job');
  const isTimed = job.members.some((it) => isKnown(shareOf(it, 0)));
  jobPlots.splice(0).forEach((plot) => plot.remove());
  section.replaceChildren(
    element('h3', {}, job.title),
    element('p', {}, `${job.summary} ${job.waiting}`),
  );
  $('#chosen-job').value = job.number;
  if (!job.operations.length) return;
  jobPlots.push(new Plot(section, ranksContent(job)), new Plot(section, durationsContent(job)));
  job.tables ??= [...(isTimed ? memberTable(job) : []), ...operationTable(job)];
  section.append(...job.tables);
  section.querySelectorAll('.fit').forEach(fit);
}

function showJobs() {
  $('#jobs').hidden = jobs.length === 0;
  if (!jobs.length) return;
  $('#chosen-job').hidden = jobs.length === 1;
  fillIn($('#chosen-job'), {onchange: ({target}) => choose({job: target.value}, 'jobs')}, [
    [...jobs]
      .sort((a, b) => a.number - b.number)
      .map((it) => element('option', {value: it.number}, it.title)),
  ]);
  $('#jobs .zoom').append(...zoomButtons());
  const chosenJob = () => jobNumbered(chosenNumber('job')) ?? jobs[0];
  follow(
    () => chosenJob().number,
    () => fillJob(chosenJob()),
  );
}

function jobsLeftOut() {
  const operations = jobs.flatMap((it) => it.operations);
  const skipped = sum(jobs.map((it) => it.skipped));
  const hint = '--format json has all.';
  return [
    leftOut(jobs.length, data.job_total, 'jobs', hint),
    leftOut(operations.length, operations.length + skipped, 'operations, the earliest', hint),
    leftOut(
      operations.filter((it) => it.turns).length,
      operations.length,
      'operations’ times for each rank, the earliest',
      hint,
    ),
  ];
}
