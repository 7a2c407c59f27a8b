/* What is always at the top: the source and its state, the meters, and the tabs. */
#include "app.h"
#include "report/contents.h"

#define ROWS_FOR_METERS 10 /* a lower terminal gives its rows to the screen itself */

static struct roce_phrase source_words(const struct app *app)
{
    const struct roce_session_status *status = app->status;
    struct roce_phrase words = {""};

    for (size_t i = 0; i < app->options->path_count; i++) {
        const char *path = app->options->paths[i];
        const char *slash = strrchr(path, '/');
        words_add(&words, "%s",
                  strcmp(path, "-") == 0 ? "standard input"
                  : slash                ? slash + 1
                                         : path);
    }
    for (size_t i = 0; status->is_live && i < status->interface_count; i++) {
        const struct roce_interface *interface = &status->interfaces[i].interface;
        if (interface->bits_per_second)
            words_add(&words, "%s (%s)", interface->name,
                      roce_rate_text((int64_t)interface->bits_per_second).text);
        else
            words_add(&words, "%s", interface->name);
    }
    return words;
}

static struct roce_phrase state_words(const struct app *app)
{
    const struct roce_session_status *status = app->status;
    const struct roce_capture_counts *capture = &shown_snapshot(app)->capture;
    struct roce_phrase packets = roce_plural(status->packets, "packet");

    if (app->wishes.frozen)
        return roce_phrase(
            "FROZEN, %s since",
            roce_plural(status->packets - ROCE_MIN(capture->packets, status->packets), "packet")
                .text);
    if (status->state == ROCE_SESSION_ENDED)
        return roce_phrase("ended: %s in %s", packets.text,
                           roce_duration_text(capture->last_ns - capture->first_ns).text);
    if (status->is_live)
        return roce_phrase("live: %s, %s", packets.text, app_moment(app, status->now_ns, 0).text);
    if (!app->whole)
        return roce_phrase("replay at %gx: %s", app->options->speed,
                           roce_duration_text(app->history->end_ns - app->history->start_ns).text);
    if (status->progress.total)
        return roce_phrase("reading: %s",
                           roce_share_text(status->progress.done, status->progress.total).text);
    return roce_phrase("reading: %s", packets.text);
}

static void draw_title(const struct app *app, struct area area)
{
    struct roce_phrase state = roce_phrase(" %s ", state_words(app).text);
    struct area right =
        take_right(&area, ROCE_MIN(text_width(area, state.text), area.width * 2 / 3));

    draw_text(right, 0, 0, app->wishes.frozen ? INK_NOTICE : INK_PLAIN, state.text);
    int x = draw_text(area, 1, 0, INK_STRONG, "rocescope top");
    draw_text(area, x + 2, 0, INK_LABEL, source_words(app).text);
}

/* What makes the figures incomplete. It comes from the newest status, even in a frozen view. */
static struct roce_phrase problem_words(const struct roce_session_status *status)
{
    struct roce_phrase words = {""};
    uint64_t kernel = 0;
    uint64_t adapter = 0;

    for (size_t i = 0; status->is_live && i < status->interface_count; i++) {
        const struct roce_live_interface *it = &status->interfaces[i];
        kernel += it->kernel_drops;
        adapter += it->interface_drops;
        if (it->state != ROCE_LINK_UP)
            words_add(&words, "%s %s", it->interface.name,
                      it->state == ROCE_LINK_DOWN ? "is down" : "has vanished");
        if (*it->problem)
            words_add(&words, "%s", it->problem);
    }
    if (kernel || adapter)
        words_add(&words, "capture drops: %s in the kernel, %s at the interface",
                  roce_count_text(kernel).text, roce_count_text(adapter).text);
    if (status->out_of_memory)
        words_add(&words, "out of memory: the figures are incomplete");
    return words;
}

static void draw_problems(const struct roce_session_status *status, struct area *area)
{
    struct roce_phrase words = problem_words(status);
    const char *const lines[] = {words.text, status->problem};

    for (size_t i = 0; i < ROCE_COUNT(lines); i++) {
        struct area row = take_top(area, *lines[i] != '\0');
        draw_fill(row, INK_ALERT);
        draw_cell(row, 1, 0, row.width - 1, i ? ALIGN_TAIL : ALIGN_LEFT, INK_ALERT, lines[i]);
    }
}

static void draw_sampling(const struct roce_capture_counts *capture, struct area *area)
{
    struct area row = take_top(area, capture->sample_rate && area->height > 3);

    draw_fill(row, INK_NOTICE);
    draw_text(row, 1, 0, INK_NOTICE,
              roce_phrase("Sampled, 1 packet in %s: counts and rates are estimates",
                          roce_count_text(capture->sample_rate).text)
                  .text);
}

static void draw_tally(const struct roce_snapshot *snapshot, struct area area)
{
    static const char *const nouns[] = {
        [ROCE_SEVERITY_INFO] = "note",
        [ROCE_SEVERITY_WARNING] = "warning",
        [ROCE_SEVERITY_ERROR] = "error",
    };
    size_t counts[ROCE_COUNT(nouns)] = {0};

    for (size_t i = 0; i < snapshot->finding_count; i++)
        counts[snapshot->findings[i].severity]++;
    if (snapshot->finding_count == 0 && roce_has_analysed(snapshot))
        draw_cell(area, 0, 0, area.width - 1, ALIGN_RIGHT, INK_GOOD, "nothing wrong");
    else if (snapshot->finding_count == 0 && snapshot->capture.packets > 0)
        draw_cell(area, 0, 0, area.width - 1, ALIGN_RIGHT, INK_PLAIN, "nothing was analysed");

    /* From the right, the worst first, for as long as there is room. */
    for (unsigned severity = ROCE_SEVERITY_ERROR; severity >= ROCE_SEVERITY_INFO; severity--) {
        struct roce_phrase words =
            roce_phrase(" %s ", roce_plural(counts[severity], nouns[severity]).text);
        int width = text_width(area, words.text);
        if (counts[severity] && width <= area.width)
            draw_text(take_right(&area, width), 0, 0, severity_ink(severity), words.text);
    }
}

static struct roce_phrase tab_words(const struct app *app, size_t index)
{
    const struct screen *tab = tabs[index];
    const struct diagnosis *diagnosis = shown_diagnosis(app);
    size_t count = tab == &connections_screen ? app->listing->sample->row_count
                   : tab == &causes_screen    ? diagnosis->cause_total
                                              : 0;

    if (!count && tab != &connections_screen)
        return roce_phrase(" %zu %s ", index + 1, tab->title);
    return roce_phrase(" %zu %s (%s) ", index + 1, tab->title, roce_count_text(count).text);
}

static enum ink tab_ink(const struct app *app, const struct screen *tab)
{
    const struct diagnosis *diagnosis = shown_diagnosis(app);

    if (tab == app->stack[0])
        return INK_SELECTED;
    return tab == &causes_screen && diagnosis->cause_count
               ? severity_ink(diagnosis->causes->facts.severity)
               : INK_PLAIN;
}

/* Few fabrics carry both storage and jobs, and the tally needs the room. */
static bool is_empty(const struct app *app, const struct screen *tab)
{
    return (tab == &storage_screen && !shown_snapshot(app)->queue_count) ||
           (tab == &jobs_screen && !shown_diagnosis(app)->jobs.count);
}

static void draw_tabs(const struct app *app, struct area area)
{
    int x = 0;

    for (size_t i = 0; i < TAB_COUNT; i++) {
        if (tabs[i] == app->stack[0] || !is_empty(app, tabs[i]))
            x = draw_text(area, x, 0, tab_ink(app, tabs[i]), tab_words(app, i).text);
    }
    take_left(&area, x);
    /* A slow link has no findings, and that is not "nothing wrong". */
    if (shown_snapshot(app)->finding_count || !shown_diagnosis(app)->cause_count)
        draw_tally(shown_snapshot(app), area);
}

void draw_header(struct app *app, struct area *area)
{
    bool has_room = area->height >= ROWS_FOR_METERS;

    draw_title(app, take_top(area, 1));
    if (has_room)
        draw_meters(app, area);
    draw_problems(app->status, area);
    draw_sampling(&shown_snapshot(app)->capture, area);
    draw_tabs(app, take_top(area, area->height > 2));
}
