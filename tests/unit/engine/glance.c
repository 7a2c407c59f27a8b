/* The short way from a frame to the engine must give what the decoder gives. */
#include <stdlib.h>
#include <string.h>

#include <criterion/criterion.h>

#include "steady.h"
#include "support/builder.h"

#define FRAMES 2

static struct roce_engine *engine;

static void start_engine(void)
{
    engine = roce_engine_create(&(struct roce_engine_options){.hash_seed = 1});
    cr_assert_not_null(engine);
}

static void stop_engine(void)
{
    roce_engine_destroy(engine);
}

TestSuite(glance, .init = start_engine, .fini = stop_engine);

/* A first frame makes the wrappers known, and the mirror's sequence number expected. */
static struct roce_frame opening;

/* The engine would decode a packet that is kept, so only the others can differ. */
static bool glance_agrees(const struct roce_frame *frame, bool skip_crc, unsigned *glanced)
{
    struct roce_decode_options options = {.skip_crc = skip_crc};
    struct roce_frame frames[FRAMES] = {opening, *frame};
    struct roce_packet packets[FRAMES];
    struct roce_prepared seen[FRAMES];
    struct roce_prepared whole[FRAMES];

    frames[1].number = opening.number + 1;
    roce_engine_prepare_frames(engine,
                               &(struct roce_bulk){&options, frames, packets, seen, FRAMES});
    if (seen[1].flags & PREPARED_KEPT)
        return true;
    ++*glanced;
    for (size_t i = 0; i < FRAMES; i++)
        roce_decode(&options, &frames[i], &packets[i]);
    engine_prepare(engine, packets, whole, FRAMES);
    seen[1].flags |= PREPARED_KEPT;
    return seen[1].habit && memcmp(&seen[1], &whole[1], sizeof seen[1]) == 0;
}

static const struct build_path paths[] = {
    {.dscp = 26, .ecn = 2, .ip_id = 77},
    {.vlan = 100, .pcp = 3},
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

static struct roce_frame sample(uint8_t *buffer, const struct build_path *path, unsigned opcode)
{
    static uint8_t opening_bytes[BUILD_BUFFER_SIZE];
    struct build_path before = *path;

    before.mirror_sequence--;
    opening = build(opening_bytes, &before, OP_WRITE_ONLY_IMM);
    opening.number = 1;
    return build(buffer, path, opcode);
}

/* On the heap at its exact size, so that a sanitizer sees any read beyond it. */
static void check_cut(struct roce_frame frame, uint32_t size, unsigned *glanced)
{
    uint8_t *copy = malloc(size + !size);

    cr_assert_not_null(copy);
    frame.data = memcpy(copy, frame.data, size);
    frame.captured_length = size;

    bool agrees = glance_agrees(&frame, false, glanced) && glance_agrees(&frame, true, glanced);

    free(copy);
    if (!agrees)
        cr_assert_fail("a frame cut to %u bytes", size);
}

Test(glance, agrees_with_the_decoder_on_every_opcode_at_every_length)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];

    for (size_t path = 0; path < ROCE_COUNT(paths); path++) {
        unsigned glanced = 0;

        for (unsigned opcode = 0; opcode < 256; opcode++) {
            struct roce_frame frame = sample(buffer, &paths[path], opcode);

            for (uint32_t size = 0; size <= frame.captured_length; size++)
                check_cut(frame, size, &glanced);
        }
        cr_assert_gt(glanced, 1000);
    }
}

static void vary_each_byte(const struct build_path *path, unsigned opcode, uint32_t cut_off)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_frame frame = sample(buffer, path, opcode);
    uint8_t *bytes = buffer + (frame.data - buffer);
    uint32_t size = frame.captured_length - cut_off;
    unsigned glanced = 0;

    for (uint32_t at = 0; at < size; at++) {
        for (unsigned step = 0; step < 256; step++) {
            bytes[at]++;
            check_cut(frame, size, &glanced);
        }
    }
    cr_assert_gt(glanced, 1000);
}

Test(glance, and_whatever_any_header_byte_holds)
{
    for (size_t path = 0; path < ROCE_COUNT(paths); path++) {
        vary_each_byte(&paths[path], OP_WRITE_ONLY_IMM, 40);
        vary_each_byte(&paths[path], OP_WRITE_ONLY_IMM, 0);
        vary_each_byte(&paths[path], OP_ACK, 0);
        vary_each_byte(&paths[path], OP_READ_REQUEST, 0);
    }
}
