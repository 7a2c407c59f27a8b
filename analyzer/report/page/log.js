// The errors of the job's log, each with what the capture shows of it.

const ANSWERS_SHOWN = 20;
const ERRORS_SHOWN = 5;

function loggedError(error) {
  const shown = error.connections.filter((id) => connections.has(id));
  return element(
    'li',
    {},
    element('span', {class: 'faint'}, `${error.file}:${error.line} `),
    error.summary,
    shown.length > 0 && [
      ' → ',
      joined(
        shown.map((id) => connectionLink(id)),
        ', ',
      ),
    ],
  );
}

function answerCard(answer) {
  if (answer.outcome === 'flushed') return note(answer.summary);
  const hasFailed = answer.outcome === 'failed';
  const more = answer.error_total - ERRORS_SHOWN;
  const cause = causes[answer.cause];
  return element(
    'article',
    {class: `card ${hasFailed ? 'error' : 'warning'}`},
    element('div', {class: 'bar'}, element('h3', {}, `${hasFailed ? 'Why: ' : ''}${answer.title}`)),
    facts([
      [
        'In the log',
        element(
          'ul',
          {},
          answer.errors.slice(0, ERRORS_SHOWN).map(loggedError),
          more > 0 && element('li', {}, `and ${countText(more)} more`),
        ),
      ],
      ['Answer', `${answer.error_total > 1 ? 'Of the first: ' : ''}${answer.summary}`],
      [hasFailed ? 'Cause' : 'Until then', cause && causeLink(cause)],
      ['What to do', answer.advice ?? cause?.advice],
    ]),
  );
}

function showLog() {
  $('#log').hidden = !report.log;
  if (!report.log) return;
  const {summary, answers} = report.log;
  fillIn($('#log'), {}, [
    element('p', {}, summary),
    answers.slice(0, ANSWERS_SHOWN).map(answerCard),
    answers.length > ANSWERS_SHOWN && note('--format json has the other errors.'),
  ]);
}
