/* The connection's recent packets, as arrows between its two ends. */
#include "engine/thresholds.h"
#include "report/packet.h"
#include "screens/panes.h"

#define MAX_ARROW   64
#define ARROW_FRAME 6 /* the ends' lines, the head and tail, and two spaces */
#define MIN_ARROW   40

struct ladder_layout {
    int frame_width;
    int time_decimals;
    int time_width;
    int arrow_width; /* with both ends' lines */
};

struct roce_phrase coverage_words(const struct focus *focus)
{
    struct roce_phrase packets = roce_plural(focus->recording->count, "packet");

    if (!focus->start_is_gone)
        return roce_phrase("%s", "");
    if (focus->is_limited)
        return roce_phrase("Only the newest %s are shown.", packets.text);
    return roce_phrase("Earlier packets have left the ring; it holds %s of this connection.",
                       packets.text);
}

bool check_packets(const struct focus *focus, struct area area)
{
    if (focus->recording->count == 0)
        draw_remark(area, "This connection's packets have left the ring of recent packets. "
                          "--ring sets its size, and --filter keeps other traffic out of it.");
    return focus->recording->count > 0;
}

struct packet_words describe_packet(struct app *app, size_t index, struct roce_packet *packet)
{
    const struct roce_recorded_frame *recorded = &app->focus->recording->frames[index];
    struct roce_printer *printer = &app->printer;
    struct packet_words words = {{""}, {""}};

    roce_decode(&app->options->decode, &recorded->frame, packet);
    roce_verdict_apply(&recorded->verdict, packet);
    roce_printer_to_string(printer, words.summary.text, sizeof words.summary.text);
    if (packet->kind == ROCE_KIND_TCP && packet->payload_length == 0)
        roce_print(printer, "TCP segment without data");
    else
        roce_print_summary(printer, packet);
    roce_printer_flush(printer);
    roce_printer_to_string(printer, words.verdict.text, sizeof words.verdict.text);
    roce_print_verdict(printer, &recorded->verdict);
    roce_printer_flush(printer);
    return words;
}

void select_packet(struct app *app, size_t index)
{
    const struct roce_recording *recording = app->focus->recording;

    app->connection.ladder.at = index;
    app->connection.frame =
        index + 1 < recording->count ? recording->frames[index].frame.number : UINT64_MAX;
}

void move_in_ladder(struct app *app, enum motion motion)
{
    app->connection.ladder.count = app->focus->recording->count;
    cursor_move(&app->connection.ladder, motion);
    select_packet(app, app->connection.ladder.at);
}

/* A run of resends is one trouble, or n would take as long as the arrow keys. */
static bool starts_trouble(const struct focus *focus, size_t index)
{
    const struct roce_recorded_frame *frames = focus->recording->frames;

    if (roce_verdict_severity(&frames[index].verdict) < ROCE_SEVERITY_WARNING)
        return false;
    if (frames[index].verdict.flags != ROCE_VERDICT_RETRANSMISSION)
        return true;
    for (size_t before = index; before-- > 0;)
        if (focus->steps[before].sender == focus->steps[index].sender)
            return !(frames[before].verdict.flags & ROCE_VERDICT_RETRANSMISSION);
    return true;
}

void select_next_trouble(struct app *app, int key)
{
    size_t step = key == 'n' ? 1 : SIZE_MAX;

    for (size_t i = app->connection.ladder.at + step; i < app->focus->recording->count; i += step) {
        if (starts_trouble(app->focus, i)) {
            select_packet(app, i);
            app->connection.centers = true;
            return;
        }
    }
    notice_set(&app->notice, false, "No %s packet here shows trouble",
               key == 'n' ? "later" : "earlier");
}

/* Nanoseconds, if microseconds could show one time for two packets that the clock told apart. */
static int time_decimals(const struct roce_recording *recording)
{
    for (size_t i = 1; i < recording->count; i++) {
        int64_t gap = recording->frames[i].frame.time_ns - recording->frames[i - 1].frame.time_ns;

        if (gap != 0 && gap > -MICROSECONDS && gap < MICROSECONDS)
            return 9;
    }
    return 6;
}

static struct ladder_layout lay_out(const struct app *app, int width)
{
    const struct roce_recording *recording = app->focus->recording;
    int64_t last = (int64_t)recording->frames[recording->count - 1].frame.number;
    int decimals = time_decimals(recording);
    struct ladder_layout layout = {
        ROCE_MAX((int)strlen(plain_number(last).text), (int)strlen("Frame")) + 1,
        decimals,
        (int)strlen(app_moment(app, app->focus->last_ns, decimals).text) + 1,
        0,
    };
    int room = width - layout.frame_width - layout.time_width - 1;

    layout.arrow_width = ROCE_MIN(ROCE_MAX(ROCE_MIN(room * 3 / 5, MAX_ARROW), MIN_ARROW), room);
    return layout;
}

static void drop_value(char *summary, const char *label)
{
    char *start = strstr(summary, label);
    if (!start)
        return;
    const char *rest = start + strlen(label);
    rest += strcspn(rest, " ,");
    memmove(start, rest, strlen(rest) + 1);
}

/* The least telling goes first, since a NAK's cause is at the end. */
static const char *shorten(char *summary, const char *transport, size_t room)
{
    static const char *const dispensable[] = {" total ", " msn ", " len "};
    size_t length = strlen(transport);

    if (strncmp(summary, transport, length) == 0 && summary[length] == ' ')
        summary += length + 1;
    if (strlen(summary) > room) {
        drop_value(summary, " va ");
        drop_value(summary, " rkey ");
    }
    for (size_t i = 0; i < ROCE_COUNT(dispensable) && strlen(summary) > room; i++)
        drop_value(summary, dispensable[i]);
    if (strlen(summary) > room && strstr(summary, "NAK: ") && strstr(summary, "psn "))
        return strstr(summary, "psn ");
    return summary;
}

static void draw_arrow(struct area area, size_t sender, enum ink ink, const char *summary)
{
    const struct glyphs *glyphs = area.glyphs;

    draw_text(take_left(&area, 1), 0, 0, INK_FAINT, glyphs->vertical);
    draw_text(take_right(&area, 1), 0, 0, INK_FAINT, glyphs->vertical);
    draw_repeated(area, 0, 0, area.width, ink, glyphs->horizontal);
    draw_text(area, sender ? 0 : area.width - 1, 0, ink, sender ? glyphs->left : glyphs->right);

    take_left(&area, 1);
    take_right(&area, 1);

    draw_cell(area, 0, 0, area.width, sender ? ALIGN_RIGHT : ALIGN_LEFT, ink,
              roce_phrase(" %s ", summary).text);
}

static void draw_packet(struct app *app, struct area area, const struct ladder_layout *layout,
                        size_t index)
{
    const struct roce_recorded_frame *recorded = &app->focus->recording->frames[index];
    const struct step *step = &app->focus->steps[index];
    struct roce_packet packet;
    struct packet_words words = describe_packet(app, index, &packet);
    enum roce_severity severity = roce_verdict_severity(&recorded->verdict);
    enum ink ink = severity ? severity_ink(severity) : step->sender ? INK_GOOD : INK_PLAIN;

    int x = draw_cell(area, 0, 0, layout->frame_width, ALIGN_RIGHT, INK_FAINT,
                      plain_number((int64_t)recorded->frame.number).text);
    x = draw_cell(area, x, 0, layout->time_width, ALIGN_RIGHT, INK_PLAIN,
                  app_moment(app, recorded->frame.time_ns, layout->time_decimals).text);
    take_left(&area, x + 1);
    draw_arrow(take_left(&area, layout->arrow_width), step->sender, ink,
               shorten(words.summary.text, roce_transport_name(app->focus->connection.transport),
                       (size_t)ROCE_MAX(layout->arrow_width - ARROW_FRAME, 0)));
    draw_text(area, 1, 0, severity ? ink : INK_FAINT, words.verdict.text);
}

static void draw_ends(const struct focus *focus, struct area area,
                      const struct ladder_layout *layout)
{
    int x = draw_cell(area, 0, 0, layout->frame_width, ALIGN_RIGHT, INK_LABEL, "Frame");
    x = draw_cell(area, x, 0, layout->time_width, ALIGN_RIGHT, INK_LABEL, "Time") + 1;

    for (size_t end = 0; end < 2; end++) {
        struct roce_phrase name = end_name(&focus->connection, end);
        int width = ROCE_MIN(text_width(area, name.text), (layout->arrow_width - 1) / 2);
        draw_cell(area, end ? x + layout->arrow_width - width : x, 0, width, ALIGN_TAIL, INK_STRONG,
                  name.text);
    }
    draw_text(area, x + layout->arrow_width + 1, 0, INK_LABEL, "Analysis");
}

/* The selected packet in full, since its row may be too narrow. */
static void draw_selected(struct app *app, struct area area)
{
    struct roce_packet packet;
    struct packet_words words = describe_packet(app, app->connection.ladder.at, &packet);

    draw_text(area, 1, 0, INK_STRONG,
              *words.verdict.text ? words.verdict.text : words.summary.text);
}

void draw_ladder(struct app *app, struct area area)
{
    const struct focus *focus = app->focus;
    struct connection_state *state = &app->connection;
    struct cursor *cursor = &state->ladder;

    if (!check_packets(focus, area))
        return;
    struct roce_phrase coverage = coverage_words(focus);
    struct ladder_layout layout = lay_out(app, area.width - 1);
    draw_ends(focus, take_top(&area, 1), &layout);
    draw_text(take_bottom(&area, *coverage.text != '\0'), 1, 0, INK_INFO, coverage.text);
    if (layout.arrow_width < MAX_ARROW)
        draw_selected(app, take_bottom(&area, 1));

    if (state->centers)
        cursor->top = cursor->at - ROCE_MIN((size_t)area.height / 2, cursor->at);
    state->centers = false;
    int rows = cursor_fit(cursor, focus->recording->count, area.height);
    for (int y = 0; y < rows; y++) {
        struct area row = area_row(area, y);
        take_right(&row, 1);
        draw_packet(app, row, &layout, cursor->top + (size_t)y);
    }
    cursor_draw(cursor, area);
}
