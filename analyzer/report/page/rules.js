// The tally of --strict: which rules were broken, and which could not be checked.

const RULE_RESULTS = {broken: 'broken', unchecked: 'not checked', kept: 'kept'};

function ruleResult(_, {id, result}) {
  const finding = result === 'broken' && report.findings.find((it) => (it.cause ?? it.id) === id);
  return finding ? findingLink(finding, 'broken') : RULE_RESULTS[result];
}

function showRules() {
  $('#rules').hidden = report.rules.length === 0;
  const count = (result) => report.rules.filter((it) => it.result === result).length;
  const tally = Object.entries(RULE_RESULTS).map(([result, text]) => `${count(result)} ${text}`);
  const columns = [
    nameColumn('Rule', (it) => it.id),
    nameColumn('Of', (it) => it.party),
    nameColumn('Result', (it) => Object.keys(RULE_RESULTS).indexOf(it.result), {text: ruleResult}),
    nameColumn('Why not', (it) => it.reason, OPTIONAL),
  ];
  const pageRows = Math.max(count('broken'), 10);
  $('#rules').append(
    element('p', {}, `${tally.join(', ')}.`),
    new Table('rulings', columns, report.rules, {sort: 'Result', pageRows}).node,
  );
}
