/* The list of columns to sort by, which also says what each means. */
#include "app.h"

#define MENU_WIDTH    52
#define MEANING_START 11

static size_t list_columns(enum grouping grouping, enum column_id *columns)
{
    size_t count = 0;
    for (enum column_id column = 0; column < COLUMN_COUNT; column++)
        if (column_applies(column, grouping))
            columns[count++] = column;
    return count;
}

static void draw_menu(struct app *app, struct area area)
{
    enum grouping grouping = app->wishes.query.grouping;
    struct cursor *cursor = &app->table.sort_menu;
    enum column_id columns[COLUMN_COUNT];
    struct area menu = take_left(&area, area.width >= 2 * MENU_WIDTH ? MENU_WIDTH : area.width);
    struct area heading = take_top(&menu, 1);
    int rows = cursor_fit(cursor, list_columns(grouping, columns), menu.height);

    draw_fill(heading, INK_HEADING);
    draw_text(heading, 1, 0, INK_HEADING, "Sort by");
    for (int y = 0; y < rows; y++) {
        enum column_id column = columns[cursor->top + (size_t)y];
        draw_text(menu, 1, y, INK_STRONG, column_heading(column, grouping));
        draw_text(menu, MEANING_START, y, INK_PLAIN, table_columns[column].meaning);
    }
    cursor_draw(cursor, menu);
    take_left(&area, 1);
    draw_table(app, area);
}

static void move_in_menu(struct app *app, enum motion motion)
{
    cursor_move(&app->table.sort_menu, motion);
}

static void choose(struct app *app, int key)
{
    enum column_id columns[COLUMN_COUNT];

    if (app->table.sort_menu.at < list_columns(app->wishes.query.grouping, columns))
        table_sort_by(app, columns[app->table.sort_menu.at]);
    app_back(app, key);
}

const struct screen sort_screen = {
    "Sort by",
    draw_menu,
    move_in_menu,
    (const struct binding[]){
        {{PRESS_ENTER}, "Enter", "Sort", NULL, choose, 0},
        {{PRESS_ESCAPE, 's'}, "Esc", "Cancel", NULL, app_back, 0},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
