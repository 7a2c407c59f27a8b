/* What to fix, worst first, with the selected cause's evidence, advice and symptoms. */
#include "app.h"
#include "report/contents.h"

#define LABEL_START 10
#define LEVEL_WIDTH 8
#define COUNT_WIDTH 6
#define COST_WIDTH  10
#define TIME_WIDTH  16
#define TITLE_WIDTH 80

struct line {
    const char *severity;
    const char *title;
    const char *connections;
    const char *cost;
    const char *since;
};

static void draw_line(struct area area, enum ink ink, const struct line *line)
{
    int x = draw_cell(area, 1, 0, LEVEL_WIDTH, ALIGN_LEFT, ink, line->severity);
    int room = area.width - x - COUNT_WIDTH - COST_WIDTH - TIME_WIDTH - 1;

    x = draw_cell(area, x, 0, ROCE_MAX(ROCE_MIN(room, TITLE_WIDTH), TITLE_WIDTH / 4), ALIGN_LEFT,
                  ink, line->title);
    x = draw_cell(area, x, 0, COUNT_WIDTH, ALIGN_RIGHT, ink, line->connections);
    x = draw_cell(area, x, 0, COST_WIDTH, ALIGN_RIGHT, ink, line->cost);
    draw_cell(area, x, 0, TIME_WIDTH, ALIGN_RIGHT, ink, line->since);
}

static void draw_cause(const struct app *app, struct area area, const struct shown_cause *cause)
{
    const struct roce_cause *facts = &cause->facts;

    draw_line(area, severity_ink(facts->severity),
              &(struct line){
                  roce_severity_name(facts->severity),
                  cause->title.text,
                  short_count(facts->connection_total).text,
                  roce_duration_text(facts->cost.time_ns ? facts->cost.time_ns : ROCE_UNKNOWN).text,
                  facts->since_ns > 0 ? app_moment(app, facts->since_ns, 6).text : "-",
              });
}

static void add_symptoms(struct sheet *sheet, const struct shown_cause *cause)
{
    for (size_t i = 0; i < cause->symptom_count; i++) {
        const struct symptom *it = &cause->symptoms[i];
        sheet_paragraph(sheet, i ? "" : "Explains", LABEL_START, severity_ink(it->severity),
                        "%s [%s]: %s", roce_finding_title(it->kind), finding_words(it->kind).text,
                        roce_count_text(it->count).text);
    }
}

static void add_victims(struct sheet *sheet, const struct shown_cause *cause)
{
    for (size_t i = 0; i < cause->victim_count; i++) {
        const struct victim *it = &cause->victims[i];
        sheet_paragraph(sheet, i ? "" : "Hit", LABEL_START, INK_PLAIN, "%s and %s",
                        end_words(&it->addresses[0], it->numbers[0]).text,
                        end_words(&it->addresses[1], it->numbers[1]).text);
    }
    if (cause->victim_count && cause->facts.connection_total > cause->victim_count)
        sheet_paragraph(sheet, "", LABEL_START, INK_FAINT, "and %s more",
                        roce_count_text(cause->facts.connection_total - cause->victim_count).text);
}

static void draw_detail(struct app *app, struct area area, const struct shown_cause *cause)
{
    struct area rule = take_top(&area, 1);
    struct sheet sheet = sheet_start(area, &app->causes.detail);

    draw_rule(rule, severity_ink(cause->facts.severity), roce_cause_id(&cause->facts));
    sheet_paragraph(&sheet, "What", LABEL_START, INK_PLAIN, "%s", cause->summary.text);
    sheet_paragraph(&sheet, "Cost", LABEL_START, INK_PLAIN, "%s", cause->cost.text);
    sheet_paragraph(&sheet, "Advice", LABEL_START, INK_PLAIN, "%s", cause->advice.text);
    add_symptoms(&sheet, cause);
    add_victims(&sheet, cause);
    sheet_finish(&sheet);
    if (sheet.lines > area.height)
        draw_cell(rule, 0, 0, rule.width - 1, ALIGN_RIGHT, INK_FAINT, " [ ] scroll ");
}

static const char *why_none(const struct app *app)
{
    const struct roce_snapshot *snapshot = shown_snapshot(app);

    if (!roce_has_analysed(snapshot))
        return "There are no RDMA packets to judge, so nothing was analysed.";
    if (snapshot->finding_count && snapshot->findings->severity > ROCE_SEVERITY_INFO)
        return "No cause was found for the findings, which 3 lists.";
    return "Nothing was found to fix.";
}

/* Of several that are the same thing to fix, the selection stays on the one that it is on. */
static void refind(struct causes_state *state, const struct diagnosis *diagnosis)
{
    size_t at = state->follows ? state->cursor.at : 0;

    if (state->follows && (at >= diagnosis->cause_count ||
                           !roce_cause_same(&diagnosis->causes[at].facts, &state->selected))) {
        for (at = diagnosis->cause_count - 1; at > 0; at--)
            if (roce_cause_same(&diagnosis->causes[at].facts, &state->selected))
                break;
    }
    state->cursor.at = at;
    state->cursor.count = diagnosis->cause_count;
}

static void draw_causes(struct app *app, struct area area)
{
    const struct diagnosis *diagnosis = shown_diagnosis(app);
    struct causes_state *state = &app->causes;
    struct area heading = take_top(&area, 1);

    draw_fill(heading, INK_HEADING);
    draw_line(heading, INK_HEADING,
              &(struct line){"Level", "Cause, worst first", "Conns", "Waiting", "Since"});
    if (diagnosis->cause_count == 0) {
        draw_remark(area, why_none(app));
        return;
    }
    refind(state, diagnosis);
    int most = ROCE_MAX(ROCE_MAX(area.height / 3, area.height - 20), 1);
    struct area list = take_top(&area, (int)ROCE_MIN(diagnosis->cause_count, (size_t)most));
    int rows = cursor_fit(&state->cursor, diagnosis->cause_count, list.height);
    for (int y = 0; y < rows; y++)
        draw_cause(app, area_row(list, y), &diagnosis->causes[state->cursor.top + (size_t)y]);
    cursor_draw(&state->cursor, list);
    draw_detail(app, area, &diagnosis->causes[state->cursor.at]);
}

/* Moves if `motion` is not NULL, and makes the selection stay with its cause. NULL without one. */
static const struct shown_cause *select_cause(struct app *app, const enum motion *motion)
{
    const struct diagnosis *diagnosis = shown_diagnosis(app);
    struct causes_state *state = &app->causes;

    if (diagnosis->cause_count == 0)
        return NULL;
    refind(state, diagnosis);
    if (motion) {
        cursor_move(&state->cursor, *motion);
        state->detail.top = 0;
    }
    state->follows = true;
    state->selected = diagnosis->causes[state->cursor.at].facts;
    return &diagnosis->causes[state->cursor.at];
}

static void move_selection(struct app *app, enum motion motion)
{
    select_cause(app, &motion);
}

/* A filter for the connections that are still tracked, such as "#4,9"; or empty. */
static struct roce_phrase victims_filter(const struct app *app, const struct shown_cause *cause)
{
    struct roce_phrase filter = {""};

    for (size_t i = 0; i < cause->victim_count; i++) {
        const struct row *row = sample_victim(app->listing->sample, &cause->victims[i]);
        if (!row)
            continue;
        struct roce_phrase longer = roce_phrase("%s%c%s", filter.text, *filter.text ? ',' : '#',
                                                plain_number(row->values[COLUMN_NUMBER]).text);
        if (strlen(longer.text) < SEARCH_SIZE)
            filter = longer;
    }
    return filter;
}

static void list_connections(struct app *app, int key)
{
    const struct shown_cause *cause = select_cause(app, NULL);

    (void)key;
    if (!cause)
        return;
    struct roce_phrase filter = victims_filter(app, cause);
    if (*filter.text)
        table_show_filtered(app, filter.text);
    else if (cause->facts.has_host)
        table_show_filtered(app, roce_address_text(&cause->facts.host).text);
    else
        notice_set(&app->notice, false, "This cause is tied to no connection that is tracked");
    if (*filter.text && cause->facts.connection_total > cause->victim_count)
        notice_set(&app->notice, false, "These are the worst hit of its %s",
                   roce_plural(cause->facts.connection_total, "connection").text);
}

static void go_to_connection(struct app *app, int key)
{
    const struct shown_cause *cause = select_cause(app, NULL);
    const struct row *row =
        cause && cause->victim_count ? sample_victim(app->listing->sample, cause->victims) : NULL;

    if (row)
        open_connection(app, row->flow, 0);
    else
        list_connections(app, key);
}

static void go_to_finding(struct app *app, int key)
{
    const struct shown_cause *cause = select_cause(app, NULL);

    (void)key;
    if (cause && cause->symptom_count)
        findings_show(app, cause->symptoms->kind);
    else if (cause)
        notice_set(&app->notice, false, "This cause shows in rates alone, and has no findings");
}

static void scroll_detail(struct app *app, int key)
{
    cursor_scroll(&app->causes.detail, key == ']' ? MOTION_PAGE_DOWN : MOTION_PAGE_UP);
}

const struct screen causes_screen = {
    "Causes",
    draw_causes,
    move_selection,
    (const struct binding[]){
        {{PRESS_ENTER},
         "Enter",
         "Connection",
         "Open the connection that it hit worst",
         go_to_connection,
         1},
        {{'c'}, "c", "List", "List the connections that it hit", list_connections, 1},
        {{'f'}, "f", "Finding", "Go to the worst finding that it explains", go_to_finding, 2},
        {{'[', ']'}, "[ ]", NULL, "Scroll the explanation", scroll_detail, 0},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
