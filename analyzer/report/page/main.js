// Links, the graphs' part of the address, themes and printing.

const openingView = () =>
  [viewAt(causes.map(pointOfCause)[0]), ...views].find((it) => it?.timeline.main) ?? views[0];

// The first view that has this connection's graph, trying the preferred one before its own.
function viewOfConnection(id, preferred) {
  const own = viewAt(pointNamed(connections.get(id)?.ends[0].point));
  return [preferred, own, ...views].find((it) => it?.graphs.has(id)) ?? preferred;
}

// All of an episode and its evidence, with some time around it, but not beyond the capture.
function momentRange(time, length) {
  const [first, last] = homeRange();
  const graph = seen.graphs.get(chosen.id);
  const evidence = graph ? evidenceAmong(pointsOf(graph), view.frames).map((it) => it.time) : [];
  const [from, to] = [Math.min(time, ...evidence), Math.max(time + length, ...evidence)];
  const margin = Math.max((to - from || (last - first) / 40) * 0.75, NARROWEST);
  if (to < first || from > last) return [from - margin, to + margin];
  return [Math.max(from - margin, Math.min(first, from)), Math.min(to + margin, last)];
}

function chosenRange() {
  const zoom = numbersIn(choice.values.zoom);
  const span = spanOf(connections.get(chosenNumber('connection')));
  if (zoom.length === 2 && zoom[0] < zoom[1]) return zoom;
  if (choice.values.zoom === 'all') return homeRange();
  if (view.moment !== null) return momentRange(view.moment, Math.max(chosenNumber('for'), 0));
  return span ? padded(span, 0.02) : homeRange();
}

function followGraphs() {
  const firstId = [...openingView().graphs.keys(), ...detailed, ...connections.keys()][0];
  const values =
    (...keys) =>
    () =>
      keys.map((key) => choice.values[key]);
  choice.followers.push(() => {
    seen =
      viewAt(chosenNumber('point')) ?? viewOfConnection(chosenNumber('connection'), openingView());
    view.moment = chosenNumber('at');
    view.frames = numbersIn(choice.values.frames);
  });
  follow(() => seen.point, fillTimeline);
  follow(values('point', 'connection', 'frames'), () => {
    if (connections.size) chooseConnection(chosenNumber('connection') ?? firstId);
  });
  follow(values('point', 'connection', 'frames', 'at', 'for', 'zoom', 'job'), () => {
    view.range = drawable(chosenRange());
    redraw();
  });
}

// Adds to a link's changes what they imply. Another connection or point keeps the zoom.
function completed(changes) {
  const id = numbersIn(changes.connection)[0];
  const isZoomed = choice.values.zoom || view.moment !== null;
  const zoom = isZoomed ? (choice.values.zoom ?? zoomText(view.range)) : null;
  const point = viewOfConnection(id, seen).point;
  if ('at' in changes) return {point, for: null, frames: null, zoom: null, ...changes};
  if ('job' in changes) return {at: null, for: null, frames: null, ...changes};
  if ('filter' in changes) return {troubled: null, ...changes};
  if (!isKnown(id) && !('point' in changes)) return changes;
  return {point, frames: null, zoom, ...changes};
}

function placeOf({values, place}) {
  const places = {
    job: 'jobs',
    at: 'timeline',
    connection: 'connection',
    filter: 'connections',
    point: 'timeline',
  };
  return place ?? places[Object.keys(places).find((key) => key in values)];
}

function reveal(place) {
  const node = place && document.getElementById(place);
  if (!node) return;
  node.scrollIntoView();
  focusOn(node);
  const evidence = place === 'timeline' && chosen.plots.find((it) => it.content.hasEvidence);
  if (evidence) evidence.surface.scrollIntoView({block: 'nearest'});
}

function followLink(fragment) {
  const wanted = parseFragment(fragment);
  choose(completed(wanted.values), placeOf(wanted));
  reveal(choice.place);
}

// On the way back, the browser restores the scrolling by itself.
function followAddress() {
  const wanted = parseFragment(location.hash);
  clearTimeout(choice.timer);
  Object.assign(choice, {values: wanted.values, place: placeOf(wanted), run: null, timer: null});
  followChoice();
  if (!history.state?.isVisited) reveal(choice.place);
  history.replaceState({isVisited: true}, '');
}

function followLinks() {
  addEventListener('keydown', onZoomKey);
  addEventListener('popstate', followAddress);
  document.addEventListener('click', (event) => {
    const anchor = event.target.closest('a[href^="#"]');
    if (!anchor || hasModifier(event) || event.shiftKey) return;
    event.preventDefault();
    followLink(anchor.hash);
  });
}

function fitPage() {
  document.querySelectorAll('.fit').forEach(fit);
  redraw();
}

function followTheme() {
  const preference = matchMedia('(prefers-color-scheme: dark)');
  const {classList} = document.documentElement;
  let isDark = preference.matches;
  const apply = (isPrinting = classList.contains('printing')) => {
    classList.toggle('printing', isPrinting);
    classList.toggle('dark', isDark && !isPrinting);
    fitPage();
  };
  const prefer = (dark) => {
    isDark = dark;
    apply();
  };
  preference.addEventListener(
    'change',
    () => classList.contains('printing') || prefer(preference.matches),
  );
  $('#theme').addEventListener('click', () => prefer(!isDark));
  addEventListener('beforeprint', () => apply(true));
  addEventListener('afterprint', () => apply(false));
  addEventListener('resize', fitPage);
  classList.toggle('dark', isDark);
}

function showNavigation() {
  const sections = [...document.querySelectorAll('section:not([hidden])')];
  $('nav').append(
    ...sections
      .filter((it) => it.id !== 'connection')
      .map((it) => element('a', {href: `#${it.id}`}, it.querySelector('h2').textContent)),
  );
}

$('main').hidden = false;
seen = openingView();
view.range = homeRange();
showHeading();
showLog();
showCauses();
showJobs();
showFabric();
showFindings();
showRules();
showStorage();
showTimeline();
showConnections();
showConnection();
showMatrix();
showCapture();
showCounters();
showRecords();
showLeftOut();
showNavigation();
$('#plain').hidden = true;
followTheme();
followGraphs();
followLinks();
followAddress();
