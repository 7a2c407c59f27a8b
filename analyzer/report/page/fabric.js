// The drawing of the fabric, with the causes and the spread of pauses on it.

const CHARACTER_WIDTH = 6.8; // a generous one, at the drawing's font size
const drawing = {width: 0, current: null};

// Names mostly differ at their ends, so that is what stays.
function shortened(text, pixels) {
  const characters = [...text];
  const room = Math.max(Math.floor(pixels / CHARACTER_WIDTH), 4);
  return characters.length <= room ? text : `…${characters.slice(1 - room).join('')}`;
}

const causeMark = (cause) => `${SEVERITIES[cause.severity].mark} ${causeLetter(cause)}`;

function isPausedLink({ends: [a, b]}) {
  return a.xoff > 0 && b.xoff > 0 && isKnown(a.pause_cause) && a.pause_cause === b.pause_cause;
}

function hopText({from, to, flows, losses, delay}) {
  return (
    `${placeText(from)} → ${placeText(to)}: ${plural(flows, 'flow')}` +
    (losses ? `, ${countText(losses)} lost` : '') +
    (delay ? `, queued for ${durationText(delay)}` : '')
  );
}

function describePlace(place) {
  const spreadFrom = causes.find((it) => it.index === place.pause_cause);
  const lossy = place.links.flatMap((it) => it.hops).filter((it) => it.losses > 0);
  return [
    [place.host && `Host ${place.host}`, place.name && `point ${place.name}`]
      .filter(Boolean)
      .join(', ')
      .replace(/^p/, 'P'),
    ...place.causes.map((it) => `Cause ${causeLetter(it)}: ${it.title}`),
    place.xoff > 0 &&
      `${countText(place.xoff)} XOFF` +
        (spreadFrom ? `, from cause ${causeLetter(spreadFrom)}` : ''),
    `Traffic with ${plural(place.links.length, 'place')}`,
    ...lossy.slice(0, 3).map(hopText),
    viewAt(place.point) && 'Choose it for its graphs',
  ]
    .filter(Boolean)
    .map((sentence) => `${sentence}.`)
    .join(' ');
}

function pointAtPlace(place) {
  for (const link of links) link.node.classList.toggle('near', link.ends.includes(place));
  $('#place').textContent = place ? describePlace(place) : '';
}

// The drawing is one stop for Tab, and the arrow keys move within it.
function makeCurrent(place) {
  drawing.current = place;
  placeColumns.flat().forEach((it) => it.node.setAttribute('tabindex', it === place ? 0 : -1));
}

function placeAfterKey(place, [across, down]) {
  const column = placeColumns[place.box.column + across];
  if (!column) return null;
  if (down) return column[column.indexOf(place) + down];
  const distance = (it) => Math.abs(it.box.y - place.box.y);
  return column.reduce((best, it) => (distance(it) < distance(best) ? it : best));
}

function openPlace(place) {
  if (viewAt(place.point)) followLink(`#point=${place.point}`);
}

function onPlaceKey(place, event) {
  if (arrowOf(event)) placeAfterKey(place, arrowOf(event))?.node.focus();
  else if (['Enter', ' '].includes(event.key)) openPlace(place);
  else return;
  event.preventDefault();
}

function placeLines({box, host, name, xoff, causes: [cause]}) {
  const pauses = xoff > 0 ? `‖ ${countText(xoff)}` : '';
  const room = box.width - 12;
  const text = (content, y, properties = {}) =>
    svgElement('text', {x: box.x + 6, y: box.y + y, ...properties}, content);
  const right = {x: box.x + box.width - 6, 'text-anchor': 'end'};
  const beside = (other) => room - other.length * CHARACTER_WIDTH;
  const mark = cause ? causeMark(cause) : '';
  if (box.height < 30) {
    return [
      text(shortened(host ?? name, beside(mark || pauses)), 14),
      text(mark || pauses, 14, {...right, class: mark ? 'mark' : null}),
    ];
  }
  const second = !host ? 'point' : (name ?? 'no capture');
  return [
    text(shortened(host ?? name, beside(mark)), 15),
    text(mark, 15, {...right, class: 'mark'}),
    text(shortened(second, beside(pauses)), 29, {class: 'minor'}),
    text(pauses, 29, right),
  ];
}

function drawPlace(place) {
  const {x, y, width, height} = place.box;
  const [cause] = place.causes;
  const styles = [
    'place',
    cause && `blamed ${cause.severity}`,
    place.xoff > 0 && 'paused',
    !isKnown(place.point) && 'unseen',
    viewAt(place.point) && 'viewable',
  ];
  place.node = svgElement(
    'g',
    {
      class: styles.filter(Boolean).join(' '),
      role: viewAt(place.point) ? 'button' : 'img',
      'aria-label': describePlace(place),
      onclick: () => openPlace(place),
      onkeydown: (event) => onPlaceKey(place, event),
      onmouseenter: () => pointAtPlace(place),
      onmouseleave: () => pointAtPlace(null),
      onfocus() {
        makeCurrent(place);
        pointAtPlace(place);
      },
    },
    svgElement('rect', {x, y, width, height, rx: place.host ? 3 : height / 3}),
    placeLines(place),
  );
  return place.node;
}

function drawLink(link, size) {
  const [cause] = link.causes;
  const styles = [
    'link',
    cause && `blamed ${cause.severity}`,
    link.losses > 0 && 'lossy',
    isPausedLink(link) && 'paused',
  ];
  link.node = svgElement(
    'path',
    {class: styles.filter(Boolean).join(' '), d: courseOf(link, size).path},
    svgElement('title', {}, link.hops.map(hopText).join('\n')),
  );
  return link.node;
}

function drawLinkMark(link, size) {
  const {x, y} = courseOf(link, size);
  return svgElement(
    'text',
    {class: `mark over ${link.causes[0].severity}`, x, y: y + 4, 'text-anchor': 'middle'},
    causeMark(link.causes[0]),
  );
}

function drawFabric() {
  const room = $('#drawing').clientWidth;
  if (room === drawing.width) return;
  drawing.width = room;
  const size = layOut(room);
  const drawn = placeColumns.flat();
  const weight = (link) => 4 * link.causes.length + 2 * (link.losses > 0) + isPausedLink(link);
  $('#drawing').replaceChildren(
    svgElement(
      'svg',
      {
        viewBox: `0 0 ${size.width} ${size.height}`,
        width: size.width,
        class: links.length > 150 ? 'dense' : null,
        role: 'group',
        'aria-label': 'The fabric as inferred',
      },
      [...links].sort((a, b) => weight(a) - weight(b)).map((it) => drawLink(it, size)),
      drawn.map(drawPlace),
      links.filter((it) => it.causes.length).map((it) => drawLinkMark(it, size)),
    ),
  );
  makeCurrent(drawing.current ?? drawn.find((it) => it.causes.length) ?? drawn[0]);
}

function drawingKey() {
  return [
    'Inferred from the traffic: hosts on the left, then the points between them. A line is ' +
      'traffic that went straight from one to the other, over any switches without a capture.',
    [...places, ...links].some((it) => it.causes.length) && 'A letter marks a cause.',
    links.some((it) => it.losses > 0) && 'A dashed line lost packets.',
    places.some((it) => it.xoff > 0) &&
      '‖ counts XOFF frames, and an amber line joins pauses that have one origin.',
    places.some(isIdle) &&
      `Not drawn: ${plural(places.filter(isIdle).length, 'point')} without traffic.`,
    places.length < data.fabric.place_total &&
      `Of ${countText(data.fabric.place_total)} hosts and points, these are the ${places.length} ` +
        (causes.length ? 'nearest to the causes.' : 'nearest to the first.'),
  ]
    .filter(Boolean)
    .join(' ');
}

function showFabric() {
  const isWorthDrawing =
    placeColumns.length > 0 && (hasPoints || hasPorts || report.hosts.length > 2);
  $('#fabric').hidden = !isWorthDrawing;
  if (!isWorthDrawing) return;
  $('#drawing').before(note(drawingKey()));
  $('#fabric').append(
    ...hostTable(),
    ...(hasPoints ? pointTable() : []),
    ...(hasPorts ? portTable() : []),
  );
  view.listeners.push(drawFabric);
}
