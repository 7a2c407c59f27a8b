/* Pauses by sender and priority, and beside them the other answer to congestion: ECN. */
#include "app.h"
#include "draw/charts.h"
#include "report/wording.h"

#define SIDE_BY_SIDE   160
#define ECN_WIDTH      72
#define VERDICT_HEIGHT 8
#define SCALE_WIDTH    9
#define CHART_HEIGHT   18
#define DETAILED_FROM  110

static double overall_share(const struct roce_pause_row *row)
{
    return row->paused_ns < 0 ? -1 : (double)row->paused_ns / (double)ROCE_MAX(row->observed_ns, 1);
}

/* Paused time where the link's speed is known, else XOFF frames. Negative without a history. */
static int series_of(const struct app *app, const struct roce_pause_row *row)
{
    int pauser = history_pauser(app->history, pauser_of(row));
    return pauser < 0 ? pauser
                      : pauser + (row->paused_ns < 0 ? SERIES_PAUSER_XOFF : SERIES_PAUSER_PAUSED);
}

static double current_share(const struct app *app, const struct roce_pause_row *row)
{
    int series = series_of(app, row);
    if (app->whole || row->paused_ns < 0 || series < 0)
        return overall_share(row);
    return history_latest(app->history, (unsigned)series);
}

static struct roce_phrase priority_words(unsigned priority)
{
    return priority == ROCE_PRIORITY_ALL ? roce_phrase("all") : roce_phrase("%u", priority);
}

enum {
    SENDER,
    LINK,
    PRIORITY,
    SHARE,
    BAR,
    XOFF,
    XON,
    LONGEST,
    IGNORED,
    STRIP,
    PAUSE_COLUMNS,
};

static const struct fixed_column pause_columns[PAUSE_COLUMNS] = {
    [SENDER] = {"Sender", 17, 17, ALIGN_LEFT},
    [LINK] = {"Link", 10, 16, ALIGN_TAIL},
    [PRIORITY] = {"Prio", 4, 4, ALIGN_RIGHT},
    [SHARE] = {"Paused", 6, 6, ALIGN_RIGHT},
    [BAR] = {"", 12, 20, ALIGN_LEFT},
    [XOFF] = {"XOFF", 5, 5, ALIGN_RIGHT},
    [XON] = {"XON", 0, 5, ALIGN_RIGHT},
    [LONGEST] = {"Longest", 8, 8, ALIGN_RIGHT},
    [IGNORED] = {"Ignored", 0, 7, ALIGN_RIGHT},
    [STRIP] = {"History", CHART_MAX_WIDTH, CHART_MAX_WIDTH, ALIGN_LEFT},
};

static bool shares_its_point(const struct roce_snapshot *snapshot, const struct roce_pause_row *row)
{
    for (size_t i = 0; i < snapshot->pause_count; i++)
        if (snapshot->pauses[i].point == row->point && snapshot->pauses[i].link != row->link)
            return true;
    return false;
}

/* The interfaces of files may lack names or share them. */
static struct roce_phrase link_words(const struct app *app, const struct roce_pause_row *row)
{
    if (app->status->is_live && row->link < app->status->interface_count &&
        (!shown_diagnosis(app)->merged || shares_its_point(shown_snapshot(app), row)))
        return roce_phrase("%s", app->status->interfaces[row->link].interface.name);
    if (!shown_diagnosis(app)->merged)
        return roce_phrase("%u", row->link);

    const struct roce_phrase *point = &shown_diagnosis(app)->points[row->point].name;
    return shares_its_point(shown_snapshot(app), row) ? roce_phrase("%s/%u", point->text, row->link)
                                                      : *point;
}

static bool shows_links(const struct app *app)
{
    const struct roce_snapshot *snapshot = shown_snapshot(app);

    return shown_diagnosis(app)->merged ||
           (snapshot->pause_count && shares_its_point(snapshot, snapshot->pauses));
}

static void split_row(const struct app *app, struct area row, struct area *cells)
{
    bool is_wide = row.width >= DETAILED_FROM;

    take_right(&row, 1);
    for (size_t i = 0; i < PAUSE_COLUMNS; i++) {
        int width = is_wide ? pause_columns[i].wide_width : pause_columns[i].width;
        if (i == LINK && !shows_links(app))
            width = 0;
        take_left(&row, width > 0);
        cells[i] = take_left(&row, width);
    }
}

static void put(const struct area *cells, size_t column, enum ink ink, const char *text)
{
    draw_aligned(cells[column], pause_columns[column].align, ink, text);
}

static void draw_pause_row(const struct app *app, struct area area,
                           const struct roce_pause_row *row, bool is_selected)
{
    double share = current_share(app, row);
    enum ink ink = share >= 0.5 ? INK_ERROR : INK_WARNING;
    int series = series_of(app, row);
    struct area cells[PAUSE_COLUMNS];

    split_row(app, area, cells);
    put(cells, SENDER, INK_PLAIN, roce_mac_text(row->source).text);
    put(cells, LINK, INK_PLAIN, link_words(app, row).text);
    put(cells, PRIORITY, INK_PLAIN, priority_words(row->priority).text);
    put(cells, SHARE, share > 0 ? ink : INK_FAINT, percentage(share).text);
    put(cells, XOFF, INK_PLAIN, short_count((int64_t)row->xoff).text);
    put(cells, XON, INK_PLAIN, short_count((int64_t)row->xon).text);
    put(cells, LONGEST, INK_PLAIN, roce_duration_text(row->longest_ns).text);
    put(cells, IGNORED, row->ignored_packets ? INK_WARNING : INK_FAINT,
        short_count(row->direction_known ? (int64_t)row->ignored_packets : ROCE_UNKNOWN).text);
    if (share >= 0)
        draw_gauge(cells[BAR], ink, share);
    else
        put(cells, BAR, INK_FAINT, "no speed");
    if (series >= 0)
        draw_history(app, cells[STRIP], (unsigned)series, INK_WARNING);
    /* The highlight stops short of the bars, which would lose their meaning in it. */
    if (is_selected)
        draw_highlight(take_left(&area, cells[SHARE].x - area.x), 0, INK_SELECTED);
}

static void draw_pauser_chart(const struct app *app, struct area area,
                              const struct roce_pause_row *row)
{
    int series = series_of(app, row);
    struct roce_phrase title = roce_phrase("%s, priority %s", roce_mac_text(row->source).text,
                                           priority_words(row->priority).text);

    if (series < 0 || area.height < 4)
        return;
    if (row->paused_ns >= 0)
        title = roce_phrase("%s: paused for %s, %s of all time", title.text,
                            roce_duration_text(row->paused_ns).text,
                            percentage(overall_share(row)).text);
    else
        title = roce_phrase("%s: XOFF frames", title.text);
    draw_rule(take_top(&area, 1), INK_STRONG, title.text);

    struct area scale = take_left(&area, SCALE_WIDTH);
    take_right(&area, 1);
    draw_history_axis(app, take_bottom(&area, 1));
    draw_history(app, area, (unsigned)series, INK_WARNING);
    draw_cell(scale, 0, 0, scale.width - 1, ALIGN_RIGHT, INK_FAINT,
              row->paused_ns >= 0
                  ? "100%"
                  : per_second(history_peak(app, area.width, (unsigned)series)).text);
    draw_cell(scale, 0, area.height - 1, scale.width - 1, ALIGN_RIGHT, INK_FAINT, "0");
}

bool is_about_pauses(enum roce_finding_kind kind)
{
    return kind == ROCE_FINDING_PFC_STORM || kind == ROCE_FINDING_PFC_PAUSE ||
           kind == ROCE_FINDING_GLOBAL_PAUSE || kind == ROCE_FINDING_PFC_IGNORED;
}

/* On a tall terminal, there is room for what the pauses mean. */
static void draw_verdicts(const struct roce_snapshot *snapshot, struct area area)
{
    struct cursor cursor = {0};
    struct sheet sheet = sheet_start(area, &cursor);

    for (size_t i = 0; area.height >= VERDICT_HEIGHT && i < snapshot->finding_count; i++) {
        const struct roce_finding *finding = &snapshot->findings[i];
        if (!is_about_pauses(finding->kind))
            continue;
        sheet_line(&sheet);
        draw_rule(area_row(area, sheet_line(&sheet)), severity_ink(finding->severity),
                  roce_finding_title(finding->kind));
        sheet_paragraph(&sheet, "What", SCALE_WIDTH, INK_PLAIN, "%s",
                        roce_finding_summary(finding).text);
        sheet_paragraph(&sheet, "Advice", SCALE_WIDTH, INK_PLAIN, "%s",
                        roce_finding_advice(finding).text);
    }
}

static void refind_pauser(struct pfc_state *state, const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; state->follows && i < snapshot->pause_count; i++)
        if (pauser_is_same(pauser_of(&snapshot->pauses[i]), state->selected))
            state->cursor.at = i;
}

static void draw_pauses(struct app *app, struct area area)
{
    const struct roce_snapshot *snapshot = shown_snapshot(app);
    struct cursor *cursor = &app->pfc.cursor;
    struct area heading = take_top(&area, 1);
    struct area cells[PAUSE_COLUMNS];

    draw_fill(heading, INK_HEADING);
    split_row(app, heading, cells);
    for (size_t i = 0; i < PAUSE_COLUMNS; i++)
        put(cells, i, INK_HEADING, pause_columns[i].heading);
    if (snapshot->pause_count == 0) {
        draw_remark(area, "No PFC frames visible. That does not prove that there were none: "
                          "adapters and most mirror ports keep them out of captures. The switch's "
                          "counters, or ethtool -S, can tell.");
        return;
    }
    refind_pauser(&app->pfc, snapshot);
    int most = area.height > CHART_HEIGHT ? area.height * 2 / 3 : area.height;
    struct area list = take_top(&area, (int)ROCE_MIN(snapshot->pause_count, (size_t)most));
    int rows = cursor_fit(cursor, snapshot->pause_count, list.height);
    for (int y = 0; y < rows; y++) {
        size_t index = cursor->top + (size_t)y;
        draw_pause_row(app, area_row(list, y), &snapshot->pauses[index], index == cursor->at);
    }
    draw_scrollbar(list, cursor->top, cursor->page, cursor->count);

    const struct roce_pause_row *selected = &snapshot->pauses[cursor->at];
    if (selected->paused_ns < 0)
        draw_text(take_top(&area, 1), 1, 0, INK_INFO,
                  "The link's speed is unknown; --link-speed 100G would turn quanta into time.");
    take_top(&area, area.height > CHART_HEIGHT);
    draw_pauser_chart(app, take_top(&area, CHART_HEIGHT), selected);
    draw_verdicts(snapshot, area);
}

static void draw_pfc(struct app *app, struct area area)
{
    if (area.width >= SIDE_BY_SIDE) {
        draw_ecn(app, take_right(&area, ECN_WIDTH));
        take_right(&area, 1);
    } else {
        draw_ecn(app, take_bottom(&area, ROCE_MIN(ecn_height(app), area.height / 2)));
    }
    draw_pauses(app, area);
}

static void move_selection(struct app *app, enum motion motion)
{
    const struct roce_snapshot *snapshot = shown_snapshot(app);
    struct pfc_state *state = &app->pfc;

    cursor_move(&state->cursor, motion);
    state->follows = state->cursor.at < snapshot->pause_count;
    if (state->follows)
        state->selected = pauser_of(&snapshot->pauses[state->cursor.at]);
}

static void show_congested(struct app *app, int key)
{
    (void)key;
    table_show_filtered(app, "");
    table_sort_by(app, COLUMN_CNPS);
}

const struct screen pfc_screen = {
    "PFC",
    draw_pfc,
    move_selection,
    (const struct binding[]){
        {{'c'},
         "c",
         "By CNPs",
         "List the connections, those with most CNPs first",
         show_congested,
         1},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
