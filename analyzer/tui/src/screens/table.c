/* Draws the connection table, with as many columns as there is room for. */
#include <stdio.h>

#include "app.h"
#include "report/contents.h"

#define MARK_WIDTH     2
#define MANY_ROWS      10000 /* with fewer, a remark on the wait would only flicker */
#define BUSIEST_OTHERS 5
#define GAP            1
#define WIDE           160 /* from here on, the findings get room for more than one name */

struct layout {
    int widths[COLUMN_COUNT]; /* 0 if left out */
};

/* Text that follows a number needs more than the gap to stand apart from it. */
static int indent_of(enum column_id column)
{
    return table_columns[column].align != ALIGN_RIGHT;
}

static void measure_ends(struct table_state *table, const struct listing *listing, int rows)
{
    if (table->measured != listing->query.grouping)
        table->end_width = 0;
    table->measured = listing->query.grouping;
    for (int y = 0; y < rows; y++) {
        const struct row *row = listing->rows[table->cursor.top + (size_t)y].row;
        for (enum column_id column = COLUMN_END_A; column <= COLUMN_END_B; column++)
            table->end_width =
                ROCE_MAX(table->end_width, (int)strlen(column_words(column, row).text));
    }
}

static int wanted_width(const struct app *app, enum column_id column, int room)
{
    int width = table_columns[column].width;

    if (column == COLUMN_END_A || column == COLUMN_END_B)
        return ROCE_MAX(width, ROCE_MIN(app->table.end_width, room / 4));
    if (column == COLUMN_FINDINGS && room >= WIDE)
        return 2 * width;
    const struct sample *sample = app->listing->sample;
    if (column == COLUMN_NUMBER && sample->row_count > 0) {
        int64_t highest = sample->rows[sample->row_count - 1].values[COLUMN_NUMBER];
        return ROCE_MAX(width, (int)strlen(plain_number(highest).text));
    }
    return width;
}

/* The column that sorts is always among them. What is left over spreads them out. */
static struct layout lay_out(const struct app *app, const struct query *query, int width)
{
    struct layout layout = {{0}};
    int room = width - MARK_WIDTH;

    for (int rank = 0; rank < COLUMN_COUNT; rank++) {
        for (enum column_id column = 0; column < COLUMN_COUNT; column++) {
            int own_rank = column == query->sort ? 0 : table_columns[column].rank;
            int wanted = wanted_width(app, column, width);
            if (own_rank != rank || !column_applies(column, query->grouping) ||
                (rank > 0 && wanted + indent_of(column) + GAP > room))
                continue;
            layout.widths[column] = wanted;
            room -= wanted + indent_of(column) + GAP;
        }
    }
    for (enum column_id column = COLUMN_MEMBERS; column < COLUMN_COUNT && room > 0; column++) {
        if (layout.widths[column] && !indent_of(column) && width >= WIDE) {
            layout.widths[column]++;
            room--;
        }
    }
    if (layout.widths[COLUMN_FINDINGS] && room > 0)
        layout.widths[COLUMN_FINDINGS] += room;
    return layout;
}

/* The arrow takes the gap after a number's heading, so headings stay over their digits. */
static void draw_headings(struct area area, const struct layout *layout, const struct query *query)
{
    int x = MARK_WIDTH;

    draw_fill(area, INK_HEADING);
    for (enum column_id column = 0; column < COLUMN_COUNT; column++) {
        int width = layout->widths[column];
        if (width == 0)
            continue;
        x += indent_of(column);
        bool sorts = column == query->sort;
        const char *arrow = !sorts ? " " : query->ascending ? area.glyphs->up : area.glyphs->down;
        draw_cell(area, x, 0, width + GAP, table_columns[column].align,
                  sorts ? INK_SELECTED : INK_HEADING,
                  roce_phrase("%s%s%s", column_heading(column, query->grouping),
                              sorts && indent_of(column) ? " " : "", arrow)
                      .text);
        x += width + GAP;
    }
}

static void draw_row(struct area area, const struct layout *layout, const struct row *row)
{
    enum ink health = severity_ink(row->severity);
    int x = MARK_WIDTH;

    draw_text(area, 0, 0, health, severity_mark(row->severity));
    for (enum column_id column = 0; column < COLUMN_COUNT; column++) {
        const struct column *it = &table_columns[column];
        if (layout->widths[column] == 0)
            continue;
        bool is_nothing = it->align == ALIGN_RIGHT && row->values[column] <= 0;
        bool is_colored = row->severity >= ROCE_SEVERITY_WARNING || column == COLUMN_FINDINGS;
        enum ink ink = is_nothing ? INK_FAINT : is_colored ? health : INK_PLAIN;
        x = draw_cell(area, x + indent_of(column), 0, layout->widths[column], it->align, ink,
                      column_words(column, row).text) +
            GAP;
    }
}

static void draw_query(const struct listing *listing, struct area area)
{
    static const char *const nouns[] = {[GROUP_HOST] = "host", [GROUP_PAIR] = "host pair"};
    const struct query *query = &listing->query;
    int x = 1;

    if (query->grouping != GROUP_NONE) {
        x = draw_text(area, x, 0, INK_LABEL, "Grouped: ");
        x = draw_format(area, x, 0, INK_PLAIN, "%s   ",
                        roce_plural(listing->count, nouns[query->grouping]).text);
    }
    if (*query->filter) {
        x = draw_text(area, x, 0, INK_LABEL, "Filter: ");
        x = draw_text(area, x, 0, INK_STRONG, query->filter);
        draw_format(area, x, 0, INK_PLAIN, " (%s of %s)", roce_count_text(listing->matches).text,
                    roce_plural(listing->sample->row_count, "connection").text);
    }
}

static void explain_no_rdma(const struct roce_snapshot *snapshot, struct area area)
{
    const struct roce_capture_counts *capture = &snapshot->capture;
    struct roce_phrase others = {""};
    struct roce_phrase busiest = {""};
    char text[3 * sizeof others.text + 64];

    for (unsigned other = 0; other < ROCE_OTHER_COUNT; other++)
        if (capture->others[other])
            words_add(&others, "%s %s", roce_count_text(capture->others[other]).text,
                      roce_other_name(other));
    if (snapshot->totals.pause_frames)
        words_add(&others, "pause frames, which 2 shows");
    if (capture->rdma_packets)
        words_add(&others, "%s RD, DC or other RDMA", roce_count_text(capture->rdma_packets).text);
    for (size_t i = 0; i < snapshot->other_row_count && i < BUSIEST_OTHERS; i++)
        words_add(&busiest, "%s", roce_other_row_text(&snapshot->other_rows[i]).text);
    snprintf(text, sizeof text, "%s. Only: %s.%s%s%s", roce_nothing_analysed_text(snapshot).text,
             others.text, *busiest.text ? " Busiest: " : "", busiest.text,
             *busiest.text ? "." : "");
    draw_remark(area, text);
}

static void explain_emptiness(const struct app *app, struct area area)
{
    const struct roce_snapshot *snapshot = shown_snapshot(app);

    if (app->listing->sample->row_count > 0)
        draw_remark(area, "No connection matches the filter. Esc clears it.");
    else if (roce_has_analysed(snapshot))
        draw_remark(area, "There are RDMA packets, but none that belongs to a connection.");
    else if (snapshot->capture.packets > 0)
        explain_no_rdma(snapshot, area);
    else
        draw_remark(area, app->status->state == ROCE_SESSION_ENDED
                              ? "No packets, so nothing was analysed."
                              : "Waiting for packets.");
}

void draw_table(struct app *app, struct area area)
{
    const struct listing *listing = app->listing;
    struct table_state *table = &app->table;

    /* The heading answers a key at once, even if the rows take a moment to follow. */
    struct query shown = listing->query;
    if (app->wishes.query.grouping == shown.grouping)
        shown = app->wishes.query;
    else if (listing->sample->row_count >= MANY_ROWS)
        draw_text(take_bottom(&area, 1), 1, 0, INK_FAINT, "Regrouping...");
    draw_query(listing,
               take_bottom(&area, *listing->query.filter || listing->query.grouping != GROUP_NONE));
    struct area headings = take_top(&area, 1);
    int rows = cursor_fit(&table->cursor, listing->count, area.height);

    measure_ends(table, listing, rows);
    struct layout layout = lay_out(app, &shown, area.width);
    draw_headings(headings, &layout, &shown);
    for (int y = 0; y < rows; y++)
        draw_row(area_row(area, y), &layout, listing->rows[table->cursor.top + (size_t)y].row);
    cursor_draw(&table->cursor, area);
    if (listing->count == 0)
        explain_emptiness(app, area);
}
