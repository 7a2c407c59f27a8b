#include <assert.h>

#include "page.h"
#include "report/escape.h"

#define COLUMN_GAP   2
#define NAME_COLUMNS 28

struct table {
    struct page *page;
    const struct column *columns;
    size_t count;
    bool measuring;
    size_t next;     /* the column of the next cell */
    size_t position; /* on the line being written */
    bool shown[TABLE_COLUMNS];
    size_t widths[TABLE_COLUMNS];
    size_t starts[TABLE_COLUMNS];
};

static size_t columns_of(const char *text)
{
    size_t total = 0;
    for (size_t columns; *text; total += columns)
        text += roce_next_character(text, &columns);
    return total;
}

static void measure_cell(struct table *table, size_t column, const char *text)
{
    table->widths[column] = ROCE_MAX(table->widths[column], columns_of(text));
    if (*text && strcmp(text, "0") != 0 && strcmp(text, "-") != 0)
        table->shown[column] = true;
}

static void end_line(struct table *table)
{
    roce_print_char(table->page->printer, '\n');
    table->position = 0;
}

static void write_cell(struct table *table, size_t column, enum roce_style style, const char *text)
{
    size_t length = columns_of(text);
    size_t start = table->starts[column];
    if (!(table->columns[column].flags & COLUMN_LEFT))
        start += table->widths[column] - length;
    if (table->position > 0 && start <= table->position)
        end_line(table);
    roce_print_spaces(table->page->printer, start - table->position);
    roce_page_styled(table->page, style, text);
    table->position = start + length;
}

void roce_cell_styled(struct table *table, enum roce_style style, const char *text)
{
    size_t column = table->next;
    table->next = (column + 1) % table->count;
    if (table->measuring) {
        measure_cell(table, column, text);
        return;
    }
    if (table->shown[column] && *text)
        write_cell(table, column, style, text);
    if (table->next == 0)
        end_line(table);
}

void roce_cell(struct table *table, const char *text)
{
    roce_cell_styled(table, ROCE_STYLE_PLAIN, text);
}

/* The names of points mostly differ at their ends, so that is what stays. */
void roce_cell_name(struct table *table, const char *name)
{
    static const char dots[] = "...";
    char escaped[PARAGRAPH_SIZE];
    const char *tail = roce_escape(escaped, sizeof escaped, name ? name : "-");
    size_t width = columns_of(tail);

    if (width <= NAME_COLUMNS) {
        roce_cell(table, tail);
        return;
    }
    for (size_t columns; width > NAME_COLUMNS - strlen(dots); width -= columns)
        tail += roce_next_character(tail, &columns);
    roce_cell(table, roce_phrase("%s%s", dots, tail).text);
}

static bool fits_page(const struct table *table)
{
    size_t width = table->page->margin;
    for (size_t i = 0; i < table->count; i++)
        if (table->shown[i])
            width += table->widths[i] + COLUMN_GAP;
    return width <= roce_page_width(table->page) + COLUMN_GAP;
}

static void narrow_to_page(struct table *table)
{
    for (size_t i = 0; i < table->count && roce_page_width(table->page) < PAGE_WIDTH; i++)
        if ((table->columns[i].flags & COLUMN_SPARE) && !fits_page(table))
            table->shown[i] = false;
    if (fits_page(table))
        return;

    /* Down to the heading, so that every row takes the same two lines. */
    for (size_t i = 0; i < table->count; i++)
        if (table->columns[i].flags & COLUMN_YIELDS)
            table->widths[i] = strlen(table->columns[i].heading);
}

/* Columns that still do not fit start again on a further line. */
static void place_columns(struct table *table)
{
    size_t start = table->page->margin;
    for (size_t i = 0; i < table->count; i++) {
        if (!table->shown[i])
            continue;
        if (start + table->widths[i] > roce_page_width(table->page))
            start = table->page->margin + (size_t)2 * COLUMN_GAP;
        table->starts[i] = start;
        start += table->widths[i] + COLUMN_GAP;
    }
}

void roce_table(struct page *page, const struct column *columns, size_t count,
                void (*rows)(struct table *table, const void *context), const void *context)
{
    assert(count <= TABLE_COLUMNS);
    if (page->divert)
        return;
    struct table table = {.page = page, .columns = columns, .count = count, .measuring = true};
    for (size_t i = 0; i < count; i++) {
        table.widths[i] = strlen(columns[i].heading);
        table.shown[i] = !(columns[i].flags & COLUMN_OPTIONAL);
    }
    rows(&table, context);
    narrow_to_page(&table);
    place_columns(&table);

    table.measuring = false;
    for (size_t i = 0; i < count; i++)
        roce_cell_styled(&table, ROCE_STYLE_FAINT, columns[i].heading);
    rows(&table, context);
}
