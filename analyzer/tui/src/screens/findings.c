/* Findings and their episodes, with what the selected one means and what to check. */
#include "app.h"
#include "report/contents.h"
#include "report/wording.h"

#define MAX_ENTRIES (ROCE_FINDING_KIND_COUNT * (1 + ROCE_FINDING_OCCURRENCES + JOURNAL_DEPTH))
#define LABEL_START 10
#define NAME_FROM   120 /* the width from which a finding's id has a column */
#define NAME_WIDTH  40
#define TITLE_WIDTH 52

/* A line of the list. */
struct entry {
    const struct roce_finding *finding;
    const struct roce_occurrence *episode; /* NULL on the finding's own line */
};

struct entries {
    size_t count;
    struct entry items[MAX_ENTRIES];
};

/* The snapshot has them worst first, and that order stays among equally new ones. */
static void order_findings(const struct app *app, const struct roce_finding **order)
{
    const struct roce_snapshot *snapshot = shown_snapshot(app);

    for (size_t i = 0; i < snapshot->finding_count; i++) {
        const struct roce_finding *finding = &snapshot->findings[i];
        size_t at = i;
        for (; app->findings.newest_first && at > 0 && order[at - 1]->last_ns < finding->last_ns;
             at--)
            order[at] = order[at - 1];
        order[at] = finding;
    }
}

static const struct episodes *episodes_of(const struct app *app, const struct roce_finding *finding)
{
    return &app->listing->sample->episodes[finding->kind];
}

/* An episode that is no longer listed leaves the selection on its finding. */
static void refind(struct findings_state *state, const struct entries *entries)
{
    for (size_t i = 0; state->follows && i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        if (entry->episode ? state->on_episode && episode_is_same(entry->episode, &state->selected)
                           : entry->finding->kind == state->selected.kind)
            state->cursor.at = i;
    }
    state->cursor.count = entries->count;
    if (!state->follows || state->cursor.at >= entries->count)
        state->cursor.at = 0;
}

static void list_entries(struct app *app, struct entries *entries)
{
    const struct roce_finding *order[ROCE_FINDING_KIND_COUNT];

    order_findings(app, order);
    entries->count = 0;
    for (size_t i = 0; i < shown_snapshot(app)->finding_count; i++) {
        const struct episodes *episodes = episodes_of(app, order[i]);
        bool is_open = roce_findings_have(app->findings.opened, order[i]->kind);

        entries->items[entries->count++] = (struct entry){order[i], NULL};
        for (size_t j = 0; is_open && j < episodes->count; j++)
            entries->items[entries->count++] = (struct entry){order[i], &episodes->items[j]};
    }
    refind(&app->findings, entries);
}

static struct roce_phrase place_words(const struct app *app, const struct roce_occurrence *episode)
{
    struct roce_phrase words = {""};

    if (episode->time_ns >= 0)
        words_add(&words, "%s", app_moment(app, episode->time_ns, 6).text);
    if (episode->connection)
        words_add(&words, "connection %u", episode->connection);
    if (episode->frames[0])
        words_add(&words, "frame %s", plain_number((int64_t)episode->frames[0]).text);
    return words;
}

struct line {
    const char *severity;
    const char *title;
    const char *count;
    const char *connections;
    const char *last;
    const char *name;
};

static void draw_line(struct area area, enum ink ink, const struct line *line)
{
    enum {
        COUNT_WIDTH = 6,
        TIME_WIDTH = 16,
    };
    int x = draw_cell(area, 1, 0, 8, ALIGN_LEFT, ink, line->severity);
    int room = area.width - x - 2 * COUNT_WIDTH - TIME_WIDTH - 1;

    x = draw_cell(area, x, 0, ROCE_MAX(ROCE_MIN(room, TITLE_WIDTH), TITLE_WIDTH / 2), ALIGN_LEFT,
                  ink, line->title);
    x = draw_cell(area, x, 0, COUNT_WIDTH, ALIGN_RIGHT, ink, line->count);
    x = draw_cell(area, x, 0, COUNT_WIDTH, ALIGN_RIGHT, ink, line->connections);
    x = draw_cell(area, x, 0, TIME_WIDTH, ALIGN_RIGHT, ink, line->last);
    if (area.width >= NAME_FROM)
        draw_cell(area, x + 2, 0, NAME_WIDTH, ALIGN_LEFT, ink, line->name);
}

static void draw_entry(const struct app *app, struct area area, const struct entry *entry)
{
    const struct roce_finding *finding = entry->finding;

    if (entry->episode) {
        struct roce_phrase place = place_words(app, entry->episode);
        int x = draw_format(area, 11, 0, INK_PLAIN, "%s%s", place.text, *place.text ? "  " : "");
        take_right(&area, 1);
        draw_text(area, x, 0, INK_FAINT, roce_occurrence_detail(entry->episode).text);
        return;
    }
    bool is_open = roce_findings_have(app->findings.opened, finding->kind);
    const char *handle = episodes_of(app, finding)->count == 0 ? " " : is_open ? "-" : "+";
    draw_line(area, severity_ink(finding->severity),
              &(struct line){
                  roce_severity_name(finding->severity),
                  roce_phrase("%s %s", handle, roce_finding_heading(finding).text).text,
                  short_count((int64_t)finding->count).text,
                  short_count((int64_t)finding->connection_count).text,
                  app_moment(app, finding->last_ns, 6).text,
                  finding_words(finding->kind).text,
              });
}

/* The selected episode, or the finding's newest, or NULL. */
static const struct roce_occurrence *episode_at(const struct app *app, const struct entry *entry)
{
    const struct episodes *episodes = episodes_of(app, entry->finding);
    return entry->episode ? entry->episode : episodes->count ? episodes->items : NULL;
}

static void draw_detail(struct app *app, struct area area, const struct entry *entry)
{
    const struct roce_finding *finding = entry->finding;
    const struct roce_finding_type *type = &roce_finding_types[finding->kind];
    const struct roce_occurrence *episode = episode_at(app, entry);
    struct area rule = take_top(&area, 1);
    struct sheet sheet = sheet_start(area, &app->findings.detail);

    draw_rule(rule, severity_ink(finding->severity), finding_words(finding->kind).text);
    if (!entry->episode)
        sheet_paragraph(&sheet, "What", LABEL_START, INK_PLAIN, "%s",
                        roce_finding_summary(finding).text);
    if (episode) {
        struct roce_phrase place = place_words(app, episode);
        sheet_paragraph(&sheet, entry->episode ? "Episode" : "Latest", LABEL_START, INK_PLAIN,
                        "%s%s%s", place.text, *place.text ? ": " : "",
                        roce_occurrence_detail(episode).text);
    }
    sheet_paragraph(&sheet, "Advice", LABEL_START, INK_PLAIN, "%s",
                    roce_finding_advice(finding).text);
    if (type->status_name)
        sheet_paragraph(&sheet, "Status", LABEL_START, INK_PLAIN, "The requester sees %s (%d).",
                        type->status_name, type->status);
    if (roce_finding_counters(finding->kind))
        sheet_paragraph(&sheet, "Counters", LABEL_START, INK_PLAIN, "%s",
                        roce_finding_counters(finding->kind));
    sheet_finish(&sheet);
    if (sheet.lines > area.height)
        draw_cell(rule, 0, 0, rule.width - 1, ALIGN_RIGHT, INK_FAINT, " [ ] scroll ");
}

static const char *why_none(const struct app *app)
{
    if (!roce_has_analysed(shown_snapshot(app)))
        return "There are no RDMA packets to judge, so nothing was analysed.";
    return shown_diagnosis(app)->cause_count
               ? "No packet shows trouble, but the rates do: 4 has the cause."
               : "Nothing wrong was found.";
}

static void draw_findings(struct app *app, struct area area)
{
    struct findings_state *state = &app->findings;
    struct area heading = take_top(&area, 1);
    struct entries entries;

    draw_fill(heading, INK_HEADING);
    draw_line(
        heading, INK_HEADING,
        &(struct line){"Level",
                       state->newest_first ? "  Finding, newest first" : "  Finding, worst first",
                       "Count", "Conns", "Last", "Id"});
    list_entries(app, &entries);
    if (entries.count == 0) {
        draw_remark(area, why_none(app));
        return;
    }
    int most = ROCE_MAX(ROCE_MAX(area.height / 3, area.height - 16), 1);
    struct area list = take_top(&area, (int)ROCE_MIN(entries.count, (size_t)most));
    int rows = cursor_fit(&state->cursor, entries.count, list.height);
    for (int y = 0; y < rows; y++)
        draw_entry(app, area_row(list, y), &entries.items[state->cursor.top + (size_t)y]);
    cursor_draw(&state->cursor, list);
    draw_detail(app, area, &entries.items[state->cursor.at]);
}

/* Moves if `motion` is not NULL, and makes the selection stay with its entry. */
static bool select_entry(struct app *app, const enum motion *motion, struct entry *entry)
{
    struct findings_state *state = &app->findings;
    struct entries entries;

    list_entries(app, &entries);
    if (entries.count == 0)
        return false;
    if (motion) {
        cursor_move(&state->cursor, *motion);
        state->detail.top = 0;
    }
    *entry = entries.items[state->cursor.at];
    state->follows = true;
    state->on_episode = entry->episode != NULL;
    if (entry->episode)
        state->selected = *entry->episode;
    state->selected.kind = entry->finding->kind;
    return true;
}

void findings_show(struct app *app, enum roce_finding_kind kind)
{
    app->findings.follows = true;
    app->findings.on_episode = false;
    app->findings.selected.kind = kind;
    app->findings.detail.top = 0;
    app_show_tab(app, &findings_screen);
}

static void move_selection(struct app *app, enum motion motion)
{
    select_entry(app, &motion, &(struct entry){0});
}

static void list_connections(struct app *app, int key)
{
    struct entry entry;

    (void)key;
    if (!select_entry(app, NULL, &entry))
        return;
    if (entry.finding->connection_count > 0)
        table_show_filtered(app, finding_words(entry.finding->kind).text);
    else
        notice_set(&app->notice, false, "This finding is tied to no connection that is tracked");
}

static void go_to_connection(struct app *app, int key)
{
    struct entry entry;

    if (!select_entry(app, NULL, &entry))
        return;
    const struct roce_occurrence *episode = episode_at(app, &entry);
    if (episode && episode->flow)
        open_connection(app, episode->flow, episode->frames[0]);
    else if (is_about_pauses(entry.finding->kind))
        app_show_tab(app, &pfc_screen);
    else
        list_connections(app, key);
}

static void fold(struct app *app, int key)
{
    struct entry entry;

    if (!select_entry(app, NULL, &entry))
        return;
    enum roce_finding_kind kind = entry.finding->kind;
    bool opens =
        key == PRESS_RIGHT || (key == 'e' && !roce_findings_have(app->findings.opened, kind));
    if (opens)
        roce_findings_add(&app->findings.opened, kind);
    else
        roce_findings_remove(&app->findings.opened, kind);
    app->findings.on_episode &= opens;
}

static void toggle_order(struct app *app, int key)
{
    (void)key;
    app->findings.newest_first = !app->findings.newest_first;
}

static void scroll_detail(struct app *app, int key)
{
    cursor_scroll(&app->findings.detail, key == ']' ? MOTION_PAGE_DOWN : MOTION_PAGE_UP);
}

const struct screen findings_screen = {
    "Findings",
    draw_findings,
    move_selection,
    (const struct binding[]){
        {{PRESS_ENTER},
         "Enter",
         "Connection",
         "Go to the connection, at the packet that shows it",
         go_to_connection,
         1},
        {{'e', PRESS_RIGHT, PRESS_LEFT},
         "e",
         "Episodes",
         "List or hide the first and latest episodes; also Right and Left",
         fold,
         2},
        {{'s'}, "s", "Order", "Worst first, or newest first", toggle_order, 2},
        {{'c'}, "c", "List", "List all connections that have this finding", list_connections, 4},
        {{'[', ']'}, "[ ]", NULL, "Scroll the explanation", scroll_detail, 0},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
