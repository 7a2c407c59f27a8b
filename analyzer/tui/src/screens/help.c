/* The help, written from the tables of keys and columns. */
#include "app.h"

#define TEXT_START   14
#define COLUMN_WIDTH 90

static void add_heading(struct sheet *sheet, const char *title)
{
    if (sheet->lines > 0)
        sheet_line(sheet);
    draw_text(sheet->area, 1, sheet_line(sheet), INK_STRONG, title);
}

static void add_item(struct sheet *sheet, const char *name, const char *text)
{
    sheet_paragraph(sheet, name, TEXT_START, INK_PLAIN, "%s", text);
}

static void add_bindings(struct sheet *sheet, const char *title, const struct binding *bindings)
{
    add_heading(sheet, title);
    for (; bindings->act; bindings++)
        if (bindings->help)
            add_item(sheet, bindings->name, bindings->help);
}

/* The keys of the screen that the user came from are first. */
static void add_keys(struct sheet *sheet, const struct screen *origin)
{
    static const struct screen *const screens[] = {
        &connections_screen, &connection_screen, &packet_screen,  &pfc_screen,  &findings_screen,
        &causes_screen,      &points_screen,     &storage_screen, &jobs_screen,
    };

    for (size_t i = 0; i < ROCE_COUNT(screens); i++)
        if (screens[i] == origin)
            add_bindings(sheet, origin->title, origin->bindings);
    add_bindings(sheet, "Everywhere", common_bindings);
    add_item(sheet, "Up Down", "Move; also j, k, PgUp, PgDn, Home and End");
    for (size_t i = 0; i < ROCE_COUNT(screens); i++)
        if (screens[i] != origin)
            add_bindings(sheet, screens[i]->title, screens[i]->bindings);
}

static void add_reference(struct sheet *sheet)
{
    static const char *const filters[][2] = {
        {"192.0.2.1", "An address, or part of one"},
        {"26 0x1a", "A QP number, or an iWARP port"},
        {"ADDRESS/26", "One end"},
        {"#12 #4,9", "A connection's number, or one of several"},
        {"timeout", "Part of a finding's id"},
        {"error rc", "A level (error, warning, info), or a transport"},
        {"!word", "Whatever the word does not match"},
    };
    static const char *const header[][2] = {
        {"Rates", "Over the last interval; for a file that has been read, over all of it"},
        {"NAKs", "Sequence, receiver-not-ready and fatal NAKs together"},
        {"Drops", "Packets that the capture lost, in the kernel or at the interface"},
        {"Paused",
         "Share of time, of the sender and priority paused most; unknown if no pause shows"},
    };

    add_heading(sheet, "Filter: every word must match");
    for (size_t i = 0; i < ROCE_COUNT(filters); i++)
        add_item(sheet, filters[i][0], filters[i][1]);
    add_heading(sheet, "Header");
    for (size_t i = 0; i < ROCE_COUNT(header); i++)
        add_item(sheet, header[i][0], header[i][1]);
    add_heading(sheet, "Columns, for both directions together");
    add_item(sheet, "E W i", "The worst finding is an error, a warning or information");
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        add_item(sheet, table_columns[i].heading, table_columns[i].meaning);
}

static void draw_help(struct app *app, struct area area)
{
    struct area heading = take_top(&area, 1);
    struct sheet sheet = sheet_start(area, &app->help);
    struct sheet beside = sheet;
    bool is_wide = area.width >= 2 * COLUMN_WIDTH;

    draw_fill(heading, INK_HEADING);
    draw_text(heading, 1, 0, INK_HEADING, "Help");
    if (is_wide)
        sheet.area = take_left(&beside.area, COLUMN_WIDTH);
    add_keys(&sheet, app->stack[app->depth - 2]);
    add_reference(is_wide ? &beside : &sheet);
    beside.lines = ROCE_MAX(beside.lines, sheet.lines);
    sheet_finish(&beside);
}

static void scroll_help(struct app *app, enum motion motion)
{
    cursor_scroll(&app->help, motion);
}

const struct screen help_screen = {
    "Help",
    draw_help,
    scroll_help,
    (const struct binding[]){
        {{PRESS_ESCAPE, '?', 'h', PRESS_F1}, "Esc", "Back", NULL, app_back, 0},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
