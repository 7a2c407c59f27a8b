/* Whatever the fast decoder accepts must be prepared just as if it had been decoded in full. */
#include <stdlib.h>
#include <string.h>

#include <criterion/criterion.h>

#include "flow/prepare.h"
#include "support/builder.h"

struct outcome {
    struct sorted_frames sorted;
    struct roce_capture_counts counts;
    struct roce_packet_event event;
    struct passages passages;
    uint16_t decoded_at;
    uint8_t shard;
};

static struct outcome fast;
static struct outcome full;

static void free_outcomes(void)
{
    sorted_frames_destroy(&fast.sorted);
    sorted_frames_destroy(&full.sorted);
}

TestSuite(fast_decoder, .fini = free_outcomes);

static struct sorted_frames *begin(struct outcome *outcome)
{
    if (!outcome->sorted.seed)
        sorted_frames_init(&outcome->sorted, 1);
    outcome->sorted.counts = &outcome->counts;
    outcome->sorted.events = &outcome->event;
    outcome->sorted.shards = &outcome->shard;
    outcome->sorted.passages = &outcome->passages;
    outcome->sorted.decoded_at = &outcome->decoded_at;
    return &outcome->sorted;
}

static bool same_packet(struct prepared quick, const struct prepared *whole)
{
    const size_t padding = offsetof(struct prepared, opcode) + sizeof quick.opcode;
    const size_t rest = offsetof(struct prepared, length);

    quick.flags |= PREPARED_DECODED;
    return quick.signature && !memcmp(&quick, whole, padding) &&
           !memcmp((char *)&quick + rest, (const char *)whole + rest, sizeof quick - rest);
}

static bool same_passage(const struct passages *a, const struct passages *b)
{
    return a->lengths[PASSAGES_KEPT] == b->lengths[PASSAGES_KEPT] &&
           a->times_ns[PASSAGES_KEPT] == b->times_ns[PASSAGES_KEPT] &&
           a->stations[PASSAGE_FROM][PASSAGES_KEPT] == b->stations[PASSAGE_FROM][PASSAGES_KEPT] &&
           a->stations[PASSAGE_TO][PASSAGES_KEPT] == b->stations[PASSAGE_TO][PASSAGES_KEPT];
}

static bool same_notes(const struct roce_array *a, const struct roce_array *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++) {
        const struct link_note *x = (const struct link_note *)a->items + i;
        const struct link_note *y = (const struct link_note *)b->items + i;

        if (x->kind != y->kind ||
            (x->kind == NOTE_STATION ? x->mac != y->mac
                                     : memcmp(&x->run, &y->run, sizeof x->run) != 0))
            return false;
    }
    return a->count == b->count;
}

static bool decoders_agree(const struct roce_frame *frame, bool skip_crc, unsigned *taken)
{
    struct roce_decode_options options = {.skip_crc = skip_crc};
    struct roce_packet packet;

    prepare_frames(begin(&fast), &options, frame, 1);
    roce_decode(&options, frame, &packet);
    memset(full.sorted.stations, 0, sizeof full.sorted.stations);
    full.sorted.station_count = 0;
    prepare_packet(begin(&full), &packet);
    if (fast.shard == NO_SHARD || fast.sorted.decoded.count)
        return true;
    ++*taken;
    return fast.shard == full.shard &&
           same_packet(*(struct prepared *)fast.sorted.packets[fast.shard].items,
                       full.sorted.packets[full.shard].items) &&
           same_notes(&fast.sorted.notes, &full.sorted.notes) &&
           same_passage(&fast.passages, &full.passages) &&
           fast.event.syndrome == full.event.syndrome && !full.event.malformed &&
           fast.counts.wrappers == full.counts.wrappers &&
           fast.counts.truncated_packets == full.counts.truncated_packets &&
           fast.counts.carriers[packet.carrier] == 1;
}

static const struct build_path paths[] = {
    {.dscp = 26, .ecn = 2, .ip_id = 77},
    {.vlan = 100, .pcp = 3},
    {.carrier = ROCE_CARRIER_ROCEV2_IPV6, .dscp = 26, .ecn = 1},
    {.carrier = ROCE_CARRIER_ROCEV2_IPV6, .tunnels = {BUILD_ERSPAN2}, .vlan = 7},
    {.tunnels = {BUILD_ERSPAN2}, .mirror_session = 5, .mirror_sequence = 9},
    {.tunnels = {BUILD_ERSPAN2}, .vlan = 7, .mirror_sequence = 1},
};

static struct roce_frame build(uint8_t *buffer, const struct build_path *path, unsigned opcode)
{
    return build_transport(
        buffer, path,
        &(struct build_transport){.opcode = (uint8_t)opcode,
                                  .dest_qp = 18,
                                  .psn = 5,
                                  .virtual_address = 0x1122334455667788,
                                  .rkey = 3,
                                  .dma_length = 4,
                                  .syndrome = 9,
                                  .msn = 6,
                                  .immediate = 8,
                                  .payload_length =
                                      roce_opcodes[opcode].traits & ROCE_OP_PAYLOAD ? 101 : 0});
}

/* On the heap at its exact size, so that a sanitizer sees any read beyond it. */
static void check_cut(struct roce_frame frame, uint32_t size, unsigned *taken)
{
    uint8_t *copy = malloc(size + !size);

    cr_assert_not_null(copy);
    frame.data = memcpy(copy, frame.data, size);
    frame.captured_length = size;

    bool agrees = decoders_agree(&frame, false, taken) && decoders_agree(&frame, true, taken);

    free(copy);
    if (!agrees)
        cr_assert_fail("a frame cut to %u bytes", size);
}

Test(fast_decoder, agrees_with_the_decoder_on_every_opcode_at_every_length)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];

    for (size_t path = 0; path < ROCE_COUNT(paths); path++) {
        unsigned taken = 0;

        for (unsigned opcode = 0; opcode < 256; opcode++) {
            struct roce_frame frame = build(buffer, &paths[path], opcode);

            for (uint32_t size = 0; size <= frame.captured_length; size++)
                check_cut(frame, size, &taken);
        }
        cr_assert_gt(taken, 1000);
    }
}

static void vary_each_byte(const struct build_path *path, unsigned opcode, uint32_t cut_off)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_frame frame = build(buffer, path, opcode);
    uint8_t *bytes = buffer + (frame.data - buffer);
    uint32_t size = frame.captured_length - cut_off;
    unsigned taken = 0;

    for (uint32_t at = 0; at < size; at++) {
        for (unsigned step = 0; step < 256; step++) {
            bytes[at]++;
            check_cut(frame, size, &taken);
        }
    }
    cr_assert_gt(taken, 1000);
}

Test(fast_decoder, and_whatever_any_header_byte_holds)
{
    for (size_t path = 0; path < ROCE_COUNT(paths); path++) {
        vary_each_byte(&paths[path], OP_WRITE_ONLY_IMM, 40);
        vary_each_byte(&paths[path], OP_WRITE_ONLY_IMM, 0);
        vary_each_byte(&paths[path], OP_ACK, 0);
        vary_each_byte(&paths[path], OP_READ_REQUEST, 0);
    }
}
