/* The connection table's keys: selection, filter, order and grouping. */
#include "app.h"

void table_refind(struct app *app)
{
    struct table_state *table = &app->table;
    size_t index;

    if (!table->follows) {
        table->cursor.at = 0;
    } else if (listing_find(app->listing, &table->selected, &index)) {
        /* The row keeps its place on the screen, where the list allows. */
        size_t offset = table->cursor.at - ROCE_MIN(table->cursor.top, table->cursor.at);
        if (index >= table->cursor.page || table->cursor.top > 0)
            table->cursor.top = index - ROCE_MIN(offset, index);
        table->cursor.at = index;
    }
}

static const struct row *select_row(struct app *app)
{
    struct table_state *table = &app->table;

    if (table->cursor.at >= app->listing->count)
        return NULL;
    table->selected = *app->listing->rows[table->cursor.at].row;
    table->follows = true;
    return &table->selected;
}

static void move_selection(struct app *app, enum motion motion)
{
    cursor_move(&app->table.cursor, motion);
    select_row(app);
}

static void set_filter(struct app *app, const char *filter)
{
    snprintf(app->wishes.query.filter, sizeof app->wishes.query.filter, "%.*s", SEARCH_SIZE - 1,
             filter);
    app->table.follows = false;
    app_wish(app);
}

static void set_grouping(struct app *app, enum grouping grouping)
{
    struct query *query = &app->wishes.query;

    query->grouping = grouping;
    if (!column_applies(query->sort, grouping))
        table_sort_by(app, COLUMN_FINDINGS);
    app->table.follows = app->table.drilled = false;
    app_wish(app);
}

void table_show_filtered(struct app *app, const char *filter)
{
    set_grouping(app, GROUP_NONE);
    set_filter(app, filter);
    app_show_tab(app, &connections_screen);
}

static void open_group(struct app *app, const struct row *group)
{
    struct table_state *table = &app->table;
    struct query outer = app->listing->query;
    struct roce_phrase hosts = column_words(COLUMN_END_A, group);

    if (outer.grouping == GROUP_PAIR)
        hosts = roce_phrase("%s %s", hosts.text, column_words(COLUMN_END_B, group).text);
    table_show_filtered(
        app, roce_phrase("%s%s%s", hosts.text, *outer.filter ? " " : "", outer.filter).text);
    table->outer = outer;
    table->outer_row = *group;
    table->drilled = true;
}

static void open_row(struct app *app, int key)
{
    const struct row *row = select_row(app);

    (void)key;
    if (row && row->flow)
        open_connection(app, row->flow, 0);
    else if (row)
        open_group(app, row);
}

static void step_back(struct app *app, int key)
{
    struct table_state *table = &app->table;

    (void)key;
    if (table->drilled) {
        app->wishes.query = table->outer;
        table->selected = table->outer_row;
        table->follows = true;
        table->drilled = false;
    } else if (*app->wishes.query.filter) {
        app->wishes.query.filter[0] = '\0';
    } else if (app->wishes.query.grouping != GROUP_NONE) {
        set_grouping(app, GROUP_NONE);
    } else {
        table->follows = false;
        table->cursor.at = 0;
    }
    app_wish(app);
}

static void apply_filter(struct app *app)
{
    if (strcmp(app->prompt.text, app->wishes.query.filter) != 0)
        set_filter(app, app->prompt.text);
}

static void clear_filter(struct app *app)
{
    set_filter(app, "");
}

static void ask_for_filter(struct app *app, int key)
{
    static const struct prompt_type type = {"Filter by address, QP or finding",
                                            false,
                                            SEARCH_SIZE,
                                            apply_filter,
                                            apply_filter,
                                            clear_filter};
    (void)key;
    prompt_open(app, &type, app->wishes.query.filter);
}

static void next_grouping(struct app *app, int key)
{
    (void)key;
    set_grouping(app, (app->wishes.query.grouping + 1) % GROUPING_COUNT);
}

void table_sort_by(struct app *app, enum column_id column)
{
    app->wishes.query.sort = column;
    app->wishes.query.ascending = table_columns[column].ascending;
    app_wish(app);
}

static void sort_by_neighbour(struct app *app, int key)
{
    const struct query *query = &app->wishes.query;
    unsigned step = key == '>' || key == PRESS_RIGHT ? 1 : COLUMN_COUNT - 1;
    enum column_id column = query->sort;

    do
        column = (column + step) % COLUMN_COUNT;
    while (!column_applies(column, query->grouping));
    table_sort_by(app, column);
}

static void invert(struct app *app, int key)
{
    (void)key;
    app->wishes.query.ascending = !app->wishes.query.ascending;
    app_wish(app);
}

static void open_sort_menu(struct app *app, int key)
{
    const struct query *query = &app->wishes.query;

    (void)key;
    app->table.sort_menu = (struct cursor){0};
    for (enum column_id column = 0; column < query->sort; column++)
        app->table.sort_menu.at += column_applies(column, query->grouping);
    app_push(app, &sort_screen);
}

const struct screen connections_screen = {
    "Connections",
    draw_table,
    move_selection,
    (const struct binding[]){
        {{PRESS_ENTER}, "Enter", "Open", "Open the connection, or list the group's", open_row, 1},
        {{'/'}, "/", "Filter", "Filter, as described below", ask_for_filter, 1},
        {{'s'}, "s", "Sort", "Choose the column to sort by", open_sort_menu, 2},
        {{'<', '>', PRESS_LEFT, PRESS_RIGHT},
         "< >",
         NULL,
         "Sort by the column before or after",
         sort_by_neighbour,
         0},
        {{'i', 'I'}, "i", "Invert", "Reverse the order", invert, 8},
        {{'g'}, "g", "Group", "Group by host, by host pair, or not at all", next_grouping, 2},
        {{PRESS_ESCAPE},
         "Esc",
         NULL,
         "Undo the filter, then the grouping, then the selection",
         step_back,
         0},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
