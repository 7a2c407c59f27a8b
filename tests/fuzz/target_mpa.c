/*
 * MPA reassembly. A script writes FPDUs to TCP streams, with markers and CRCs that no mutation
 * would hit on, and sends those in segments of any size and order. script.h describes the input.
 */
#include <isa-l/crc.h>
#include <netinet/in.h>

#include "base/bytes.h"
#include "dissector/iwarp.h"
#include "script.h"
#include "support/builder.h"
#include "twins.h"

#define STREAMS         4
#define STREAM_SIZE     (1 << 17)
#define TCP_HEADER_SIZE 20
#define TCP_SYN         0x02
#define TCP_ACK         0x10
#define SETUP_MARKERS   0x80

/* The first stream's sequence numbers soon wrap. */
#define FIRST_SEQUENCE(index) (UINT32_MAX - 300 + 0x50000000 * (index))

enum fpdu_quirk {
    FPDU_NOT_LAST = 1 << 0,
    FPDU_BAD_CRC = 1 << 1,
    FPDU_GIVEN_HEADER = 1 << 2, /* the input's bytes begin in the DDP header, not after it */
    FPDU_BAD_MARKER = 1 << 3,
    FPDU_TOGGLE_MARKERS = 1 << 4,
};

struct stream {
    uint32_t written;
    uint32_t sent;
    uint32_t marker_origin;
    bool has_markers;
    uint32_t msn[4]; /* by queue */
    uint32_t message_offset;
    uint8_t *bytes;
};

struct script {
    struct input input;
    struct twins twins;
    struct stream streams[STREAMS];
    uint16_t ip_id;
};

static void write_bytes(struct stream *stream, const uint8_t *bytes, size_t size)
{
    size = ROCE_MIN(size, STREAM_SIZE - stream->written);
    memcpy(stream->bytes + stream->written, bytes, size);
    stream->written += (uint32_t)size;
}

static void write_marker_if_due(struct stream *stream, uint32_t fpdu_start)
{
    uint8_t marker[ROCE_MPA_MARKER_SIZE];

    if (!stream->has_markers ||
        (stream->written - stream->marker_origin) % ROCE_MPA_MARKER_INTERVAL)
        return;
    roce_put_be32(marker, (uint16_t)(stream->written - fpdu_start));
    write_bytes(stream, marker, sizeof marker);
}

static void write_fpdu(struct stream *stream, const uint8_t *bytes, uint32_t size, uint8_t quirks)
{
    uint32_t start = stream->written;
    uint32_t claimed_start = quirks & FPDU_BAD_MARKER ? start - 8 : start;
    uint8_t crc[ROCE_MPA_CRC_SIZE];

    for (uint32_t at = 0; at < size; at += 4) {
        write_marker_if_due(stream, claimed_start);
        write_bytes(stream, bytes + at, 4);
    }
    write_marker_if_due(stream, claimed_start);
    roce_put_le32(crc, ~crc32_iscsi(stream->bytes + start, (int)(stream->written - start),
                                    quirks & FPDU_BAD_CRC ? 0 : UINT32_MAX));
    write_bytes(stream, crc, sizeof crc);
}

static void step_fpdu(struct script *script, unsigned index)
{
    static uint8_t fpdu[ROCE_MPA_LENGTH_SIZE + UINT16_MAX + 3];
    struct stream *stream = &script->streams[index];
    uint8_t opcode = take_byte(&script->input) % ROCE_RDMAP_OPCODES;
    uint8_t quirks = take_byte(&script->input);
    const struct roce_rdmap_type *type = &roce_rdmap_types[opcode];
    uint32_t ddp_size = type->tagged ? ROCE_DDP_TAGGED_SIZE : ROCE_DDP_UNTAGGED_SIZE;
    uint32_t data_size = take_number(&script->input, 2);
    uint16_t length = (uint16_t)(ddp_size + type->header_size + data_size);
    uint32_t size = (ROCE_MPA_LENGTH_SIZE + length + 3U) & ~3U;
    struct input given = take_bytes(&script->input, take_byte(&script->input));
    bool last = !(quirks & FPDU_NOT_LAST);

    memset(fpdu, 0, size);
    roce_put_be16(fpdu, length);
    fpdu[2] = (uint8_t)(type->tagged << 7 | last << 6 | 1);
    fpdu[3] = 0x40 | opcode;
    if (!type->tagged) {
        roce_put_be32(fpdu + 8, type->queue);
        roce_put_be32(fpdu + 12, stream->msn[type->queue % 4] + 1);
        stream->msn[type->queue % 4] += last;
    }
    roce_put_be32(fpdu + (type->tagged ? 12 : 16), stream->message_offset);
    stream->message_offset = last ? 0 : stream->message_offset + data_size;
    memcpy(fpdu + (quirks & FPDU_GIVEN_HEADER ? 4 : 2 + ddp_size), given.data, given.size);
    stream->has_markers ^= (quirks & FPDU_TOGGLE_MARKERS) != 0;
    write_fpdu(stream, fpdu, size, quirks);
}

static void step_setup(struct script *script, unsigned index)
{
    static const uint8_t keys[2][ROCE_MPA_KEY_SIZE] = {"MPA ID Req Frame", "MPA ID Rep Frame"};
    struct stream *stream = &script->streams[index];
    uint8_t rest[4] = {take_byte(&script->input)};

    rest[1] = take_byte(&script->input);
    rest[3] = take_byte(&script->input);

    struct input private_data = take_bytes(&script->input, rest[3]);

    write_bytes(stream, keys[index % 2], ROCE_MPA_KEY_SIZE);
    write_bytes(stream, rest, sizeof rest);
    write_bytes(stream, private_data.data, private_data.size);
    stream->marker_origin = stream->written;
    script->streams[index ^ 1].has_markers = rest[0] & SETUP_MARKERS;
}

static void step_noise(struct script *script, unsigned index)
{
    struct input noise = take_bytes(&script->input, take_byte(&script->input));

    write_bytes(&script->streams[index], noise.data, noise.size);
}

static void step_seek(struct script *script, unsigned index)
{
    struct stream *stream = &script->streams[index];
    int64_t place = (int64_t)stream->sent + (int16_t)take_number(&script->input, 2);

    stream->sent = (uint32_t)ROCE_MIN(ROCE_MAX(place, 0), stream->written);
}

/* Acknowledges all that the other end has sent. */
static void step_send(struct script *script, unsigned index)
{
    static uint8_t segment[BUILD_MAX_PAYLOAD], buffer[BUILD_BUFFER_SIZE];
    struct stream *stream = &script->streams[index];
    uint8_t flags = take_byte(&script->input) ^ TCP_ACK;
    uint32_t size = take_number(&script->input, 2);
    uint8_t snap = take_byte(&script->input);
    uint16_t ports[] = {(uint16_t)(40000 + index / 2), index / 2 ? NFS_PORT : NVME_PORT};
    struct build_path path = {
        .source = build_host(1 + index % 2),
        .destination = build_host(2 - index % 2),
        .ip_id = ++script->ip_id,
        .snap_length = snap ? 50U + snap : 0,
    };

    size = ROCE_MIN(size, stream->written - stream->sent);
    size = ROCE_MIN(size, sizeof segment - TCP_HEADER_SIZE);
    roce_put_be16(segment, ports[index % 2]);
    roce_put_be16(segment + 2, ports[!(index % 2)]);
    roce_put_be32(segment + 4, FIRST_SEQUENCE(index) + stream->sent - ((flags & TCP_SYN) != 0));
    roce_put_be32(segment + 8, FIRST_SEQUENCE(index ^ 1) + script->streams[index ^ 1].sent);
    roce_put_be32(segment + 12, 0x5000FFFF | (uint32_t)flags << 16);
    memcpy(segment + TCP_HEADER_SIZE, stream->bytes + stream->sent, size);
    stream->sent += size;
    twins_feed(&script->twins,
               build_ip(buffer, &path, IPPROTO_TCP, segment, TCP_HEADER_SIZE + size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const steps[])(struct script *, unsigned) = {
        [STEP_SETUP] = step_setup, [STEP_FPDU] = step_fpdu, [STEP_NOISE] = step_noise,
        [STEP_SEEK] = step_seek,   [STEP_SEND] = step_send,
    };
    static uint8_t stream_bytes[STREAMS][STREAM_SIZE];
    struct script script = {.input = {data, size}};
    struct input *input = &script.input;

    for (size_t i = 0; i < STREAMS; i++)
        script.streams[i].bytes = stream_bytes[i];
    twins_start(&script.twins, input);
    while (input->size) {
        unsigned kind = take_byte(input) % MPA_STEPS;

        if (!twins_common_step(&script.twins, kind, input))
            steps[ROCE_MIN(kind, STEP_SEND)](&script, take_byte(input) % STREAMS);
    }
    twins_finish(&script.twins);
    return 0;
}
