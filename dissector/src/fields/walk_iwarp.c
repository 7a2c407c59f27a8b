/* The walk over an iWARP segment. Markers may split a header, so rows are read from a copy. */
#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/iwarp.h"
#include "table.h"

#define TERMINATE_HAS_LENGTH 0x80
#define TERMINATE_HAS_DDP    0x40
#define TERMINATE_ECHO       6 /* where the refused headers begin */
#define DDP_TAGGED           0x80

#define MOST_ROWS 10
#define ROW(n)    (1U << (n))

struct given {
    bool present;
    uint64_t number;
    const char *name;
    uint32_t offset;
    uint32_t length;
};

/* One visit of a group. */
struct showing {
    unsigned group;
    uint32_t start; /* the group's bytes are `head` from here to `end` */
    uint32_t end;
    uint32_t frame_end; /* if the group reaches further in the frame */
    unsigned hidden;    /* rows */
    struct given given[MOST_ROWS];
};

struct walk {
    const struct roce_packet *packet;
    const struct roce_field_visitor *visitor;
    const struct roce_segment_fpdu *fpdu; /* says where the bytes of `head` are in the frame */
    const uint8_t *head;
    uint32_t held;
};

static struct given number_if(bool present, uint64_t number)
{
    return (struct given){.present = present, .number = number};
}

static struct given range(uint32_t offset, uint32_t end)
{
    return offset < end ? (struct given){true, 0, NULL, offset, end - offset} : (struct given){0};
}

static struct given head_range(const struct walk *walk, uint32_t start, uint32_t end)
{
    end = ROCE_MIN(end, walk->held);
    if (start >= end)
        return (struct given){0};
    return range(roce_iwarp_offset(walk->fpdu, start), roce_iwarp_offset(walk->fpdu, end - 1) + 1);
}

static struct given read_row(const struct walk *walk, const struct showing *showing,
                             const struct roce_field *field)
{
    uint32_t start = showing->start + field->bit_offset / 8;
    uint32_t end = showing->start + (field->bit_offset + field->bit_width + 7U) / 8;

    if (end > ROCE_MIN(showing->end, walk->held))
        return (struct given){0};

    struct given given = head_range(walk, start, end);

    given.number = roce_field_bits(field, walk->head + start, end - start);
    return given;
}

static void show_row(const struct walk *walk, const struct showing *showing,
                     const struct roce_group_span *span, size_t row)
{
    const struct roce_field *field = &span->group->fields[row];
    struct given given = field->generated ? showing->given[row] : read_row(walk, showing, field);
    struct roce_value value = {
        .group = span->group,
        .field = field,
        .number = given.number,
        .name = showing->given[row].name,
        .bytes = given.length ? walk->packet->frame.data + given.offset : NULL,
        .offset = given.length ? given.offset : span->offset,
        .length = given.length,
    };

    if (!given.present || (showing->hidden & ROW(row)))
        return;
    if (field->name_of)
        value.name = field->name_of((unsigned)given.number);
    walk->visitor->field(walk->visitor->context, &value);
}

static void show_at(const struct walk *walk, const struct showing *showing, struct given place)
{
    const struct roce_field_visitor *visitor = walk->visitor;
    struct roce_group_span span = {&roce_groups[showing->group], place.offset, place.length};

    if (!place.present)
        return;
    if (visitor->group)
        visitor->group(visitor->context, &span);
    for (size_t row = 0; visitor->field && row < span.group->field_count; row++)
        show_row(walk, showing, &span, row);
}

static void show(const struct walk *walk, const struct showing *showing)
{
    struct given place = head_range(walk, showing->start, showing->end);

    if (place.present && showing->frame_end > place.offset + place.length)
        place = range(place.offset, showing->frame_end);
    show_at(walk, showing, place);
}

static void show_setup(const struct walk *walk, const struct roce_mpa_setup *setup)
{
    uint32_t end = ROCE_MPA_SETUP_SIZE + setup->private_length;
    uint32_t private_start = ROCE_MPA_SETUP_SIZE + (setup->enhanced ? ROCE_MPA_ENHANCED_SIZE : 0);
    struct showing showing = {.group = GROUP_MPA_SETUP, .end = end};

    showing.given[SETUP_KIND] = head_range(walk, 0, ROCE_MPA_KEY_SIZE);
    showing.given[SETUP_KIND].name = setup->is_reply ? "reply" : "request";
    showing.given[SETUP_PRIVATE] = head_range(walk, private_start, end);
    show(walk, &showing);
    show(walk, &(struct showing){.group = GROUP_MPA_ENHANCED,
                                 .start = ROCE_MPA_SETUP_SIZE,
                                 .end = private_start});
}

static void show_rest(const struct walk *walk)
{
    const struct roce_framing *framing = &walk->packet->framing;
    struct showing showing = {.group = GROUP_MPA_REST};

    showing.given[REST_LENGTH] = number_if(true, framing->start);
    showing.given[REST_UNFRAMED] = number_if(framing->flags & ROCE_FRAMING_UNFRAMED, 1);
    showing.given[REST_CRC_STATUS] = number_if(framing->rest_crc, framing->rest_crc);
    show_at(walk, &showing, head_range(walk, 0, framing->start));
}

static void give_crc(const struct walk *walk, struct showing *showing)
{
    const struct roce_fpdu_reader *reader = &walk->fpdu->reader;
    enum roce_crc status = roce_fpdu_crc_status(reader);
    struct given crc = range(walk->fpdu->end - ROCE_MPA_CRC_SIZE, walk->fpdu->end);

    showing->given[MPA_CRC] = showing->given[MPA_CRC_STATUS] = crc;
    showing->given[MPA_CRC].number = roce_le32(reader->crc);
    showing->given[MPA_CRC_STATUS].number = status;
    if (status == ROCE_CRC_BAD) {
        showing->given[MPA_CRC_EXPECTED] = crc;
        showing->given[MPA_CRC_EXPECTED].number = roce_fpdu_expected_crc(reader);
    }
}

static void show_mpa(const struct walk *walk)
{
    const struct roce_segment_fpdu *fpdu = walk->fpdu;
    const struct roce_packet *packet = walk->packet;
    const struct roce_fpdu_reader *reader = &fpdu->reader;
    uint32_t markers = (fpdu->end - fpdu->offset - reader->taken) / ROCE_MPA_MARKER_SIZE;
    bool continues = !reader->size || fpdu->end + roce_fpdu_remaining(reader) >
                                          packet->payload_offset + packet->payload_length;
    struct showing showing = {.group = GROUP_MPA, .end = ROCE_MPA_LENGTH_SIZE};

    showing.given[MPA_INVALID] = number_if(roce_fpdu_is_garbage(reader), 1);
    showing.given[MPA_CONTINUES] = number_if(continues, 1);
    showing.given[MPA_MARKERS] = number_if(reader->has_markers, markers);
    showing.given[MPA_BAD_MARKER] = number_if(reader->marker_disagrees, 1);
    if (roce_fpdu_is_whole(reader))
        give_crc(walk, &showing);
    else
        showing.given[MPA_CRC_STATUS] = number_if(!continues, ROCE_CRC_CUT);
    show_at(walk, &showing, range(fpdu->offset, fpdu->end));
}

static void show_ddp(const struct walk *walk)
{
    bool tagged = walk->head[ROCE_MPA_LENGTH_SIZE] & DDP_TAGGED;

    show(walk,
         &(struct showing){
             .group = GROUP_DDP,
             .start = ROCE_MPA_LENGTH_SIZE,
             .end = ROCE_MPA_LENGTH_SIZE + (tagged ? ROCE_DDP_TAGGED_SIZE : ROCE_DDP_UNTAGGED_SIZE),
             .hidden = tagged ? ROW(DDP_QUEUE) | ROW(DDP_MSN) | ROW(DDP_MESSAGE_OFFSET)
                              : ROW(DDP_STAG) | ROW(DDP_TAGGED_OFFSET),
         });
}

static void show_rdmap(const struct walk *walk, const struct roce_fpdu *header)
{
    const struct roce_rdmap_type *type = &roce_rdmap_types[header->opcode];
    uint32_t end = header->headers_end + header->data_length;
    struct showing showing = {
        .group = GROUP_RDMAP,
        .start = ROCE_MPA_LENGTH_SIZE,
        .end = header->headers_end,
        .frame_end = ROCE_MIN(roce_iwarp_offset(walk->fpdu, end - 1) + 1, walk->fpdu->end),
    };

    showing.hidden |= type->invalidates ? 0 : ROW(RDMAP_INVALIDATE);
    showing.hidden |= type->verb == ROCE_VERB_SEND && !type->has_data ? 0 : ROW(RDMAP_IMMEDIATE);
    showing.given[RDMAP_DATA_LENGTH] = number_if(type->has_data, header->data_length);
    showing.given[RDMAP_DATA] =
        range(roce_iwarp_offset(walk->fpdu, header->headers_end), showing.frame_end);
    show(walk, &showing);
}

static void give_terminate(const struct walk *walk, const struct roce_fpdu *header,
                           struct showing *showing)
{
    uint32_t echo = header->ddp_end + TERMINATE_ECHO;
    uint8_t flags = header->has_rdmap_header ? walk->head[header->ddp_end + 2] : 0;
    bool has_ddp = (flags & TERMINATE_HAS_DDP) && walk->held > echo;

    showing->given[TERMINATE_TYPE].name = roce_terminate_type_name(&header->terminate);
    showing->given[TERMINATE_CODE].name = roce_terminate_code_name(&header->terminate);
    showing->given[TERMINATE_HEADERS] = head_range(walk, echo, header->headers_end);
    showing->hidden |= flags & TERMINATE_HAS_LENGTH ? 0 : ROW(TERMINATE_LENGTH);
    showing->hidden |= has_ddp ? 0 : ROW(TERMINATE_OPCODE);
    showing->hidden |= has_ddp && (walk->head[echo] & DDP_TAGGED) ? 0 : ROW(TERMINATE_STAG);
}

static void show_operation(const struct walk *walk, const struct roce_fpdu *header)
{
    static const uint8_t groups[ROCE_RDMAP_OPCODES] = {
        [ROCE_RDMAP_READ_REQUEST] = GROUP_RDMAP_READ,
        [ROCE_RDMAP_TERMINATE] = GROUP_RDMAP_TERMINATE,
        [ROCE_RDMAP_ATOMIC_REQUEST] = GROUP_RDMAP_ATOMIC,
        [ROCE_RDMAP_ATOMIC_RESPONSE] = GROUP_RDMAP_ATOMIC_RESPONSE,
    };
    struct showing showing = {
        .group = groups[header->opcode], .start = header->ddp_end, .end = header->headers_end};

    if (header->opcode == ROCE_RDMAP_TERMINATE && header->has_rdmap_header)
        give_terminate(walk, header, &showing);
    if (showing.group)
        show(walk, &showing);
}

void roce_walk_iwarp(const struct roce_packet *packet, const struct roce_field_visitor *visitor)
{
    struct roce_segment_fpdu fpdu = {.offset = packet->payload_offset};
    struct walk walk = {packet, visitor, &fpdu, NULL, roce_captured_payload(packet)};
    struct roce_mpa_setup setup;

    if (!walk.held)
        return;
    walk.head = packet->frame.data + packet->payload_offset;
    if (roce_iwarp_setup(packet, &setup))
        show_setup(&walk, &setup);
    else
        show_rest(&walk);

    walk.head = fpdu.reader.head;
    while (roce_iwarp_next(packet, &fpdu)) {
        walk.held = fpdu.reader.held;
        show_mpa(&walk);
        if (walk.held > ROCE_MPA_LENGTH_SIZE)
            show_ddp(&walk);
        if (fpdu.has_header) {
            show_rdmap(&walk, &fpdu.header);
            show_operation(&walk, &fpdu.header);
        }
    }
}
