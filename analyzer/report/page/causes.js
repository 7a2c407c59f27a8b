// The causes, which come first. Each links to the findings that it explains.

const findingLink = (finding, text = finding.title) =>
  element(
    'a',
    {href: `#finding-${report.findings.indexOf(finding) + 1}`},
    badge(finding.severity, text),
  );

const causeLink = (cause) =>
  element(
    'a',
    {href: `#cause-${causes.indexOf(cause) + 1}`},
    `${causeLetter(cause)}. ${cause.title}`,
  );

const causeBadge = (cause) =>
  element(
    'a',
    {href: `#cause-${causes.indexOf(cause) + 1}`, title: cause.title},
    badge(cause.severity, causeLetter(cause)),
  );

// The point whose graphs show a cause best: its host's, or that at its link.
function pointOfCause(cause) {
  const own = report.points.findIndex((it) => cause.host && it.host === cause.host);
  return [own, ...cause.point_indices].find(viewAt);
}

function sinceText(cause) {
  const point = pointOfCause(cause);
  const reference = report.points[point ?? 0]?.clock_reference;
  return [
    timeLink({start_ns: cause.since_ns, point: report.points[point]?.name}),
    `, at ${dateText(cause.since_ns)}`,
    hasPoints && reference && ` by the clock of ${reference}`,
  ];
}

function causeCard(cause, index) {
  const shown = cause.connections.filter((id) => connections.has(id));
  const more = cause.connection_total - shown.length;
  const explained = report.findings.filter((it) => cause.explains.includes(findingName(it)));
  return element(
    'article',
    {id: `cause-${index + 1}`, class: `card ${cause.severity}`},
    element(
      'div',
      {class: 'bar'},
      badge(cause.severity, cause.severity === 'info' ? 'Possible' : undefined),
      element('h3', {}, `${causeLetter(cause)}. ${cause.title} ${cause.place}`.trim()),
      element('code', {class: 'faint'}, cause.id),
    ),
    element('p', {}, cause.summary),
    facts([
      ['Since', isKnown(cause.since_ns) && sinceText(cause)],
      ['Cost', cause.cost_text],
      ['What to do', cause.advice],
      ['Job', jobEvidence(cause)],
      [
        'Explains',
        joined(
          explained.map((it) => findingLink(it)),
          ', ',
        ),
      ],
      [
        'Connections',
        shown.length > 0 && [
          joined(
            shown.map((id) => connectionLink(id)),
            ', ',
          ),
          more > 0 && ` and ${countText(more)} more`,
        ],
      ],
    ]),
  );
}

function showCauses() {
  $('#causes').hidden = causes.length === 0;
  $('#causes').append(...causes.map(causeCard));
  // With nothing to fix, the all-clear is the answer, and that is among the findings.
  if (causes.every((it) => it.severity === 'info')) $('#causes').before($('#findings'));
}
