/* One packet, field by field, with its bytes. */
#include "report/packet.h"

#include "dissector/fields.h"
#include "screens/panes.h"

#define VALUE_START  32
#define LABEL_START  11
#define BYTES_IN_ROW 16
#define BYTES_WIDTH  76
#define FIELDS_WIDTH 76

static void add_group(void *sheet, const struct roce_group_span *span)
{
    draw_text(((struct sheet *)sheet)->area, 1, sheet_line(sheet), INK_STRONG, span->group->label);
}

static void add_field(void *context, const struct roce_value *value)
{
    struct sheet *sheet = context;
    int y = sheet_line(sheet);
    int x = draw_text(sheet->area, 3, y, INK_LABEL, value->field->label);

    draw_text(sheet->area, ROCE_MAX(x + 1, VALUE_START), y, INK_PLAIN, roce_value_text(value).text);
}

/* The transport's headers stand out from the layers below them and from the payload. */
static enum ink byte_ink(const struct roce_packet *packet, uint32_t offset)
{
    if (packet->kind != ROCE_KIND_TRANSPORT || offset < packet->offsets[ROCE_HEADER_BTH])
        return INK_PLAIN;
    return offset < packet->payload_offset ? INK_LABEL : INK_FAINT;
}

static void add_bytes(struct sheet *sheet, const struct roce_packet *packet)
{
    const struct roce_frame *frame = &packet->frame;
    struct area area = sheet->area;

    draw_text(area, 1, sheet_line(sheet), INK_STRONG, "Bytes");
    for (uint32_t start = 0; start < frame->captured_length; start += BYTES_IN_ROW) {
        int y = sheet_line(sheet);
        if (y < 0 || y >= area.height)
            continue;
        int x = draw_format(area, 3, y, INK_FAINT, "%04x  ", start);
        for (int i = 0; i < BYTES_IN_ROW && start + (uint32_t)i < frame->captured_length; i++) {
            uint8_t byte = frame->data[start + (uint32_t)i];
            enum ink ink = byte_ink(packet, start + (uint32_t)i);
            draw_format(area, x + 3 * i + (i >= BYTES_IN_ROW / 2), y, ink, "%02x", byte);
            draw_format(area, x + 3 * BYTES_IN_ROW + 2 + i, y, ink, "%c",
                        byte >= ' ' && byte <= '~' ? byte : '.');
        }
    }
}

static void add_overview(struct sheet *sheet, const struct packet_words *words,
                         const struct roce_recorded_frame *recorded)
{
    const struct roce_verdict *verdict = &recorded->verdict;
    const struct roce_frame *frame = &recorded->frame;
    struct roce_phrase place = {""};
    struct roce_phrase length = roce_plural(frame->wire_length, "byte");

    if (verdict->relative_psn >= 0)
        words_add(&place, "PSN %s from the first", plain_number(verdict->relative_psn).text);
    if (verdict->message >= 0)
        words_add(&place, "message %s", plain_number(verdict->message).text);
    if (verdict->bytes_in_flight >= 0)
        words_add(&place, "%s in flight", short_bytes(verdict->bytes_in_flight).text);
    if (frame->captured_length < frame->wire_length)
        words_add(&length, "of which %u are kept", frame->captured_length);

    sheet_paragraph(sheet, "Packet", LABEL_START, INK_PLAIN, "%s", words->summary.text);
    sheet_paragraph(sheet, "Analysis", LABEL_START, severity_ink(roce_verdict_severity(verdict)),
                    "%s", words->verdict.text);
    sheet_paragraph(sheet, "Sequence", LABEL_START, INK_PLAIN, "%s", place.text);
    sheet_paragraph(sheet, "Length", LABEL_START, INK_PLAIN, "%s", length.text);
}

static void draw_packet(struct app *app, struct area area)
{
    const struct focus *focus = app->focus;
    size_t index = app->connection.ladder.at;

    if (!check_packets(focus, area))
        return;
    const struct roce_recorded_frame *recorded = &focus->recording->frames[index];
    size_t sender = focus->steps[index].sender;
    struct roce_packet packet;
    struct packet_words words = describe_packet(app, index, &packet);
    struct area title = take_top(&area, 1);

    draw_fill(title, INK_HEADING);
    draw_format(title, 1, 0, INK_HEADING, "Frame %s at %s   %s > %s",
                plain_number((int64_t)recorded->frame.number).text,
                app_moment(app, recorded->frame.time_ns, 9).text,
                end_name(&focus->connection, sender).text,
                end_name(&focus->connection, !sender).text);

    struct sheet sheet = sheet_start(area, &app->connection.fields);
    struct sheet beside = sheet;
    bool is_wide = area.width > FIELDS_WIDTH + BYTES_WIDTH;
    if (is_wide)
        sheet.area = take_left(&beside.area, ROCE_MAX(FIELDS_WIDTH, area.width / 2 - 1));
    add_overview(&sheet, &words, recorded);
    roce_walk_fields(&packet, &(struct roce_field_visitor){add_group, add_field, &sheet});
    add_bytes(is_wide ? &beside : &sheet, &packet);
    beside.lines = ROCE_MAX(beside.lines, sheet.lines);
    sheet_finish(&beside);
}

static void scroll_fields(struct app *app, enum motion motion)
{
    cursor_scroll(&app->connection.fields, motion);
}

static void step(struct app *app, int key)
{
    move_in_ladder(app, key == PRESS_RIGHT ? MOTION_DOWN : MOTION_UP);
}

static void leave(struct app *app, int key)
{
    app_back(app, key);
    connection_release(app);
}

const struct screen packet_screen = {
    "One packet",
    draw_packet,
    scroll_fields,
    (const struct binding[]){
        {{PRESS_ESCAPE, PRESS_BACKSPACE, PRESS_ENTER}, "Esc", "Back", "Back", leave, 0},
        {{PRESS_LEFT, PRESS_RIGHT}, "Left/Right", "Packet", "The packet before or after", step, 1},
        {{'n', 'N'}, "n", "Trouble", NULL, select_next_trouble, 2},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
