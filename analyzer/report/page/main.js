// Links, themes and printing. A link's fragment holds the view, so Back works and it can be shared.

function momentRange(time, length) {
  const [from, to] = homeRange();
  const span = length || (to - from) / 40;
  return [time - span * 0.75, time + span * 1.75];
}

const openingView = () =>
  [viewAt(causes.map(pointOfCause)[0]), ...views].find((it) => it?.timeline.main) ?? views[0];

// A link that names no point stays at this one, unless only another has its connection's graph.
function wantedView(point, connection) {
  const hasGraph = (it) => it?.graphs.has(connection?.id);
  const own = viewAt(pointNamed(connection?.ends[0].point));
  return (
    viewAt(point) ??
    viewAt(history.state?.point) ??
    [seen, own, ...views].find(hasGraph) ??
    (location.hash ? seen : openingView())
  );
}

// Keeps the zoom and the chosen connection. Back finds the point in the history's entry.
function chooseView(wanted) {
  if (isKnown(wanted.point)) history.replaceState({point: wanted.point}, '');
  if (wanted === seen) return;
  seen = wanted;
  $('#point').value = seen.point;
  fillTimeline();
  if (isKnown(chosen.id)) chooseConnection(chosen.id);
  redraw();
}

function followFragment() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const number = (name) =>
    /^-?\d{1,19}$/.test(wanted.get(name)) ? Number(wanted.get(name)) : null;
  const [time, id] = [number('at'), number('connection')];
  const connection = connections.get(id);

  chooseView(wantedView(number('point'), connection));
  if (wanted.has('point') && time === null && id === null) {
    $('#point').focus({preventScroll: true});
    $('#timeline').scrollIntoView();
  }
  if (wanted.has('filter')) {
    $('#filter').value = wanted.get('filter');
    fillTable();
    $('#connections').scrollIntoView();
  }
  if (!location.hash) {
    view.moment = null;
    showRange(homeRange());
  }
  if (time === null && id === null) return;
  if (id !== null) chooseConnection(id);
  view.moment = time;
  if (time !== null) {
    showRange(momentRange(time, Math.max(number('for'), 0)));
  } else if (connection && connection.duration_ns < DAY) {
    const start = onAxis(connection.start_ns);
    showRange(padded([start, start + connection.duration_ns], 0.02));
  } else {
    showRange(homeRange());
  }
  $(time === null ? '#connection' : '#timeline').scrollIntoView();
}

// Also where the fragment is this one already, as after zooming away from it.
function goTo(fragment) {
  if (fragment === location.hash) followFragment();
  else location.hash = fragment;
}

function followLinks() {
  addEventListener('hashchange', followFragment);
  document.addEventListener('click', (event) => {
    if (event.target.closest('a')?.hash === location.hash) followFragment();
  });
}

function followTheme() {
  const preference = matchMedia('(prefers-color-scheme: dark)');
  const {classList} = document.documentElement;
  let isDark = preference.matches;
  const apply = (isPrinting = classList.contains('printing')) => {
    classList.toggle('printing', isPrinting);
    classList.toggle('dark', isDark && !isPrinting);
    redraw();
  };
  const choose = (dark) => {
    isDark = dark;
    apply();
  };
  preference.addEventListener(
    'change',
    () => classList.contains('printing') || choose(preference.matches),
  );
  $('#theme').addEventListener('click', () => choose(!isDark));
  addEventListener('beforeprint', () => apply(true));
  addEventListener('afterprint', () => apply(false));
  addEventListener('resize', redraw);
  apply();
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
showCauses();
showFabric();
showFindings();
showTimeline();
showTable();
showConnection();
showMatrix();
showCapture();
showOtherSections();
showLeftOut();
showNavigation();
$('#plain').hidden = true;
followTheme();
followLinks();
followFragment();
