#include "sender.h"

#include <string.h>

#include "dissector/fields.h"

#define MARKER_INTERVAL 512
#define SEGMENT_MAX     65535

struct sender client, server;
struct roce_packet played;

void open_tcp(uint16_t client_port, uint16_t server_port)
{
    static uint8_t streams[2][STREAM_SIZE];
    static uint32_t opened;
    struct build_path path = {.source = build_host(1),
                              .destination = build_host(2),
                              .source_port = client_port,
                              .dest_port = server_port};

    client = (struct sender){path, &server, UINT32_MAX - 2001 + opened, .bytes = streams[0]};
    server = (struct sender){build_reverse(&path), &client, 77 + opened, .bytes = streams[1]};
    server.path.source_port = server_port;
    server.path.dest_port = client_port;
    opened += 1000003;
}

void put_setup(struct sender *sender, uint8_t flags, const void *private_data, uint16_t size)
{
    uint8_t *frame = sender->bytes;

    memcpy(frame, sender == &client ? "MPA ID Req Frame" : "MPA ID Rep Frame", 17);
    frame[16] = flags;
    frame[17] = flags & SETUP_ENHANCED ? 2 : 1;
    roce_put_be16(frame + 18, size);
    if (size)
        memcpy(frame + 20, private_data, size);
    sender->origin = sender->size = 20U + size;
    sender->peer->markers = flags & SETUP_MARKERS;
    if (flags & SETUP_CRC)
        sender->crc = sender->peer->crc = true;
}

void connect_mpa(uint8_t flags, bool seen)
{
    struct sender *ends[] = {&client, &server};

    for (size_t i = 0; i < ROCE_COUNT(ends); i++) {
        put_setup(ends[i], flags, "private", 7);
        if (seen)
            flush(ends[i], 1460);
        else
            lose(ends[i]);
    }
}

static uint32_t crc32c(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;

    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78 : 0);
    }
    return ~crc;
}

static void put_word(struct sender *sender, uint32_t word)
{
    if (sender->size + 4 > STREAM_SIZE)
        cr_assert_fail("the stream is full");
    roce_put_be32(sender->bytes + sender->size, word);
    sender->size += 4;
}

static void put_marker_if_due(struct sender *sender, uint32_t length_field)
{
    if (sender->markers && (sender->size - sender->origin) % MARKER_INTERVAL == 0)
        put_word(sender, sender->size - length_field);
}

static uint32_t write_ddp(struct sender *sender, const struct segment *segment, uint8_t *ddp)
{
    static const uint8_t queues[16] = {[1] = 1, [7] = 2, [10] = 1, [11] = 3};
    bool tagged = segment->opcode == 0 || segment->opcode == 2;
    uint8_t queue = queues[segment->opcode];

    ddp[0] = (tagged ? 0x80 : 0) | (segment->more ? 0 : 0x40) | 1;
    ddp[1] = 0x40 | segment->opcode;
    roce_put_be32(ddp + 2, segment->stag);
    if (tagged) {
        roce_put_be64(ddp + 6, segment->offset);
        return 14;
    }
    roce_put_be32(ddp + 6, queue);
    roce_put_be32(ddp + 10, sender->msns[queue] + 1);
    roce_put_be32(ddp + 14, (uint32_t)segment->offset);
    sender->msns[queue] += !segment->more;
    return 18;
}

void put_fpdu(struct sender *sender, struct segment segment)
{
    static uint8_t fpdu[SEGMENT_MAX + 8];
    uint32_t size = 2 + write_ddp(sender, &segment, fpdu + 2);
    uint32_t start = sender->size;

    for (uint32_t i = 0; i < segment.size; i++)
        fpdu[size++] = segment.data ? ((const uint8_t *)segment.data)[i]
                                    : (uint8_t)((start + i) * 2654435761U >> 13 | 2);
    roce_put_be16(fpdu, (uint16_t)(size - 2));
    memset(fpdu + size, 0, 3);
    put_marker_if_due(sender, start);

    uint32_t length_field = sender->size;

    for (uint32_t at = 0; at < size; at += 4) {
        put_word(sender, roce_be32(fpdu + at));
        put_marker_if_due(sender, length_field);
    }
    put_word(sender, sender->crc
                         ? __builtin_bswap32(crc32c(sender->bytes + start, sender->size - start) ^
                                             segment.crc_error)
                         : 0);
}

void put_message(struct sender *sender, struct segment message, uint32_t most_per_fpdu)
{
    uint32_t done = 0;

    do {
        struct segment part = message;

        part.size = ROCE_MIN(message.size - done, most_per_fpdu);
        part.offset += done;
        part.data = message.data ? (const uint8_t *)message.data + done : NULL;
        done += part.size;
        part.more = done < message.size;
        put_fpdu(sender, part);
    } while (done < message.size);
}

void put_read_request(struct sender *sender, uint32_t sink, uint32_t size, uint32_t source)
{
    uint8_t request[28] = {0};

    roce_put_be32(request, sink);
    roce_put_be32(request + 12, size);
    roce_put_be32(request + 16, source);
    put_fpdu(sender,
             (struct segment){ROCE_RDMAP_READ_REQUEST, .data = request, .size = sizeof request});
}

uint32_t play_range(struct sender *sender, uint32_t from, uint32_t to)
{
    static uint8_t buffer[BUILD_BUFFER_SIZE];
    struct build_path path = stamped(&sender->path);
    struct roce_frame frame =
        build_tcp(buffer, &path, sender->first_sequence + from, sender->bytes + from, to - from);

    roce_decode(&(struct roce_decode_options){0}, &frame, &played);

    uint8_t *tcp = buffer + (roce_header(&played, ROCE_HEADER_TCP) - buffer);

    roce_put_be32(tcp + 8, sender->peer->first_sequence + sender->peer->received);
    tcp[13] |= sender->tcp_flags;
    sender->sent = ROCE_MAX(sender->sent, to);
    play_frame(frame);
    roce_iwarp_apply(&played, &scene.verdict.framing);
    return scene.verdict.flags;
}

uint32_t play_ack(struct sender *sender)
{
    return play_range(sender, sender->sent, sender->sent);
}

uint32_t flush(struct sender *sender, uint32_t most_per_segment)
{
    uint32_t flags = 0;

    while (sender->sent < sender->size)
        flags |= play_range(sender, sender->sent,
                            ROCE_MIN(sender->sent + most_per_segment, sender->size));
    sender->received = sender->sent;
    return flags;
}

void lose(struct sender *sender)
{
    sender->received = sender->sent = sender->size;
}

static void check_group(void *context, const struct roce_group_span *span)
{
    (void)context;
    if (span->offset + span->length > played.frame.captured_length)
        cr_assert_fail("%s", span->group->name);
}

static void check_field(void *context, const struct roce_value *value)
{
    (void)context;
    if (value->offset + value->length > played.frame.captured_length)
        cr_assert_fail("%s", value->field->name);
}

void expect_fields_within_frame(void)
{
    static uint8_t copy[BUILD_BUFFER_SIZE];

    roce_walk_fields(&played, &(struct roce_field_visitor){check_group, check_field, NULL});
    cr_assert_leq(roce_iwarp_headers_end(&played), played.frame.captured_length);
    memcpy(copy, played.frame.data, played.frame.captured_length);
    roce_iwarp_blank_data(&played, copy);
}
