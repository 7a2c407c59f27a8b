// All that the reader has chosen is in the address's fragment, so Back undoes it and it can be sent.
// A fragment is KEY=VALUE pairs, and a bare word for the element to scroll to. A link's fragment
// has only what it changes.

const SETTLE_MS = 200; // browsers limit how often the address may change

const choice = {
  values: {},
  place: null,
  run: null, // what the last change was part of, such as typing or zooming
  timer: null,
  followers: [], // each brings a part of the page in line with `values`
};

function parseFragment(fragment) {
  const pairs = [...new URLSearchParams(fragment.slice(1))];
  return {
    values: Object.fromEntries(pairs.filter(([, value]) => value)),
    place: pairs.find(([, value]) => !value)?.[0],
  };
}

function fragmentOf(values, place) {
  const pairs = Object.entries(values).filter(([, value]) => isKnown(value) && value !== '');
  const query = String(new URLSearchParams(pairs)).replace(/%(2C|2F|3A)/g, decodeURIComponent);
  return `#${[query, place].filter(Boolean).join('&')}`;
}

const linkTo = (values, ...children) => element('a', {href: fragmentOf(values)}, children);

function numbersIn(text) {
  const parts = String(text).split(',');
  return parts.every((it) => /^-?\d{1,20}$/.test(it)) ? parts.map(Number) : [];
}

const chosenNumber = (key) => numbersIn(choice.values[key])[0] ?? null;

function writeAddress(method) {
  clearTimeout(choice.timer);
  choice.timer = null;
  history[method]({isVisited: true}, '', fragmentOf(choice.values, choice.place));
}

// A follower may add others, and those are called too.
function followChoice() {
  for (const follower of choice.followers) follower();
}

// Null takes a value away. All changes of one run are one step for Back.
function choose(changes, place, run = null) {
  const before = fragmentOf(choice.values, choice.place);
  const continues = run && run === choice.run;
  if (choice.timer && !continues) writeAddress('replaceState');
  const {values} = parseFragment(fragmentOf({...choice.values, ...changes}));
  Object.assign(choice, {values, place, run});
  if (continues) {
    clearTimeout(choice.timer);
    choice.timer = setTimeout(() => writeAddress('replaceState'), SETTLE_MS);
  } else if (fragmentOf(values, place) !== before) {
    writeAddress('pushState');
  } else {
    choice.run = null;
  }
  followChoice();
}

// Calls `show` whenever what `read` returns has changed.
function follow(read, show) {
  let last;
  choice.followers.push(() => {
    const now = JSON.stringify([read()]);
    if (now === last) return;
    last = now;
    show();
  });
}
