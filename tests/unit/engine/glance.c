/* The short way from a frame to the engine must give what the decoder gives. */
#include <stdlib.h>
#include <string.h>

#include "dissector/glance.h"
#include "scene.h"

static bool glance_agrees(const struct roce_frame *frame, unsigned *glanced)
{
    struct roce_packet seen = {0};
    struct roce_packet whole;

    if (!roce_glance(frame, &seen))
        return true;
    ++*glanced;
    roce_decode(&(struct roce_decode_options){0}, frame, &whole);

#define SAME(member) (seen.member == whole.member)
    return roce_address_equal(&seen.source, &whole.source) &&
           roce_address_equal(&seen.destination, &whole.destination) &&
           seen.flags == (whole.flags & ~ROCE_PACKET_ACK_REQUEST) && SAME(kind) && SAME(scope) &&
           SAME(virtual_address) && SAME(rkey) && SAME(dma_length) && SAME(dest_qp) &&
           SAME(source_qp) && SAME(psn) && SAME(msn) && SAME(length) && SAME(payload_length) &&
           SAME(icrc) && SAME(mirror_session) && SAME(mirror_sequence) && SAME(wrappers) &&
           SAME(source_port) && SAME(ip_id) && SAME(carrier) && SAME(icrc_status) &&
           SAME(vcrc_status) && SAME(opcode) && SAME(pad) && SAME(syndrome) &&
           SAME(traffic_class) && SAME(hop_limit) && SAME(pcp);
#undef SAME
}

static const struct build_path paths[] = {
    {.dscp = 26, .ecn = 2, .ip_id = 77},
    {.vlan = 100, .pcp = 3},
    {.tunnels = {BUILD_ERSPAN2}, .mirror_session = 5, .mirror_sequence = 9},
    {.tunnels = {BUILD_ERSPAN2}, .vlan = 7},
};

static struct roce_frame sample(uint8_t *buffer, const struct build_path *path, unsigned opcode)
{
    return build_transport(buffer, path,
                           &(struct build_transport){.opcode = (uint8_t)opcode,
                                                     .dest_qp = 18,
                                                     .psn = 5,
                                                     .virtual_address = 0x1122334455667788,
                                                     .rkey = 3,
                                                     .dma_length = 4,
                                                     .syndrome = 9,
                                                     .msn = 6,
                                                     .immediate = 8,
                                                     .payload_length = 101});
}

/* On the heap at its exact size, so that a sanitizer sees any read beyond it. */
static void check_cut(struct roce_frame frame, uint32_t size, unsigned *glanced)
{
    uint8_t *copy = malloc(size + !size);

    cr_assert_not_null(copy);
    frame.data = memcpy(copy, frame.data, size);
    frame.captured_length = size;

    bool agrees = glance_agrees(&frame, glanced);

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

Test(glance, and_whatever_any_header_byte_holds)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];

    for (size_t path = 0; path < ROCE_COUNT(paths); path++) {
        struct roce_frame frame = sample(buffer, &paths[path], OP_WRITE_ONLY_IMM);
        uint8_t *bytes = buffer + (frame.data - buffer);
        uint32_t size = frame.captured_length - 40;
        unsigned glanced = 0;

        for (uint32_t at = 0; at < size; at++) {
            for (unsigned step = 0; step < 256; step++) {
                bytes[at]++;
                check_cut(frame, size, &glanced);
            }
        }
        cr_assert_gt(glanced, 1000);
    }
}
