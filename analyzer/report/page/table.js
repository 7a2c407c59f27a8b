// Tables that sort, and that fit the window and the paper.

const PAGE_ROWS = 25;
const MORE_ROWS = 1000;

// Addresses sort by their numbers, so that .9 comes before .10.
const collator = new Intl.Collator('en', {numeric: true});

// A box's `data-steps` are classes that narrow its table, each more than the last.
function fit(box) {
  const steps = box.dataset.steps.split(' ');
  box.classList.remove(...steps);
  for (const step of steps) {
    if (box.firstChild.offsetWidth <= box.clientWidth + 1) break;
    box.classList.add(step);
  }
}

const fitted = (table, steps = 'tight stacked') =>
  element('div', {class: 'fit', 'data-steps': steps}, table);

// A column has a `heading` and a `value(row)` to sort by, and may have:
//   text(value, row)  what its cell shows
//   title             what it means
//   isName            left-aligned, and sorts upward first
//   isOptional        left out if it has only zeros and unknowns
class Table {
  // `sort` is a heading, with "-" before it for downward; without one the rows keep their order.
  constructor(id, columns, rows, {sort = '', pageRows = PAGE_ROWS, onFill} = {}) {
    Object.assign(this, {id, rows, pageRows, onFill});
    this.columns = columns.filter((it) => !it.isOptional || rows.some((row) => it.value(row)));
    this.headings = this.columns.map((column) =>
      element(
        'th',
        {class: column.isName ? null : 'number', scope: 'col', title: column.title},
        element('button', {type: 'button', onclick: () => this.sortBy(column)}, column.heading),
        // Chromium repeats no heading with a button in it on the next sheet.
        element('span', {class: 'on-paper', 'data-text': column.heading}),
      ),
    );
    this.body = element('tbody');
    const head = element('thead', {}, element('tr', {}, this.headings));
    this.box = fitted(element('table', {}, head, this.body));
    this.more = element('button', {type: 'button', class: 'more', onclick: () => this.extend()});
    this.node = element('div', {id, class: 'table'}, this.box, this.more);
    this.sort = () => choice.values[`sort.${id}`] ?? sort;
    follow(this.sort, () => this.show(this.rows));
  }

  sortBy({heading, isName, startsUpward = isName}) {
    const [first, second] = startsUpward ? [heading, `-${heading}`] : [`-${heading}`, heading];
    choose({[`sort.${this.id}`]: this.sort() === first ? second : first}, this.id);
  }

  // What is unknown comes last either way.
  sorted(rows) {
    const isDown = this.sort().startsWith('-');
    const index = this.columns.findIndex((it) => it.heading === this.sort().slice(isDown));
    this.headings.forEach((it) => it.removeAttribute('aria-sort'));
    if (index < 0) return rows;
    this.headings[index].setAttribute('aria-sort', isDown ? 'descending' : 'ascending');
    const compare = (a, b) => (typeof a === 'string' ? collator.compare(a, b) : (a > b) - (a < b));
    const keyed = rows.map((row) => [this.columns[index].value(row), row]);
    const known = keyed.filter(([value]) => isKnown(value));
    known.sort(([a], [b]) => (isDown ? compare(b, a) : compare(a, b)));
    return [...known, ...keyed.filter(([value]) => !isKnown(value))].map(([, row]) => row);
  }

  show(rows) {
    this.rows = rows;
    this.ordered = this.sorted(rows);
    this.body.replaceChildren();
    this.extend(this.pageRows);
  }

  cell({heading, value, text = (it) => it ?? '–', isName}, row) {
    const properties = {class: isName ? null : 'number', 'data-heading': heading};
    return element('td', properties, text(value(row), row));
  }

  extend(count = MORE_ROWS) {
    const before = this.body.rows.length;
    const line = (row) =>
      element(
        'tr',
        {'data-id': row.id},
        this.columns.map((it) => this.cell(it, row)),
      );
    this.body.append(...this.ordered.slice(before, before + count).map(line));
    const left = this.rows.length - this.body.rows.length;
    const hadFocus = document.activeElement === this.more;
    this.more.hidden = left === 0;
    this.more.textContent =
      left > MORE_ROWS
        ? `Show ${countText(MORE_ROWS)} more of ${countText(this.rows.length)}`
        : `Show all ${countText(this.rows.length)}`;
    this.node.dataset.left = left ? `${countText(left)} more rows are not printed.` : '';
    if (hadFocus) focusOn(this.body.rows[before]);
    this.onFill?.(this);
    fit(this.box);
  }
}

const countColumn = (heading, value, more) => ({heading, value, text: countText, ...more});
const timeColumn = (heading, value, more) => ({heading, value, text: durationText, ...more});
const nameColumn = (heading, value, more) => ({heading, value, isName: true, ...more});
const OPTIONAL = {isOptional: true};
