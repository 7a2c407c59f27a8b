/* Showing a segment from its framing alone. */
#include <stdio.h>
#include <string.h>

#include "dissector/fields.h"
#include "sender.h"

#define MSS 1460

static void open_stream(void)
{
    scene_setup();
    open_tcp(40000, 4000);
}

TestSuite(decoding, .init = open_stream, .fini = scene_teardown);

struct search {
    const char *name;
    char text[400];
};

static void collect(void *context, const struct roce_value *value)
{
    struct search *search = context;
    size_t used = strlen(search->text);

    if (strcmp(value->field->name + strlen("roce."), search->name) == 0)
        snprintf(search->text + used, sizeof search->text - used, "%s%s", used ? "; " : "",
                 roce_value_text(value).text);
}

/* `text` has all the values of the field in the last segment. */
static void expect_values(const char *name, const char *text)
{
    struct search search = {.name = name};

    roce_walk_fields(&played, &(struct roce_field_visitor){NULL, collect, &search});
    cr_expect_str_eq(search.text, text, "%s is '%s'", name, search.text);
}

Test(decoding, set_up_frames)
{
    put_setup(&client, SETUP_CRC | SETUP_ENHANCED, "\x80\x10\x80\x20hi", 6);
    flush(&client, MSS);
    expect_values("mpa.setup.kind", "request");
    expect_values("mpa.setup.crc", "yes");
    expect_values("mpa.setup.revision", "2");
    expect_values("mpa.setup.private", "6869");
    expect_values("mpa.enhanced.ird", "16");
    expect_values("mpa.enhanced.ord", "32");
    expect_values("mpa.enhanced.ready_write", "yes");
    expect_values("mpa.length", "");
}

Test(decoding, every_opcode_in_one_segment)
{
    static const uint8_t sizes[] = {5, 28, 6, 1, 2, 3, 4, 4, 8, 8, 52, 12, 0};
    uint8_t bytes[52] = {[3] = 2, [7] = 7, [15] = 9};

    connect_mpa(SETUP_CRC, true);
    for (size_t opcode = 0; opcode < sizeof sizes; opcode++)
        put_fpdu(&client, (struct segment){(uint8_t)opcode, .stag = (uint32_t)opcode, .data = bytes,
                                           .size = sizes[opcode]});
    flush(&client, MSS);
    expect_values(
        "rdmap.opcode",
        "Write (0); Read Request (1); Read Response (2); Send (3); Send with Invalidate "
        "(4); Send with SE (5); Send with SE and Invalidate (6); Terminate (7); Immediate "
        "Data (8); Immediate Data with SE (9); Atomic Request (10); Atomic Response (11); "
        "Reserved (12)");
    expect_values("ddp.stag", "0x00000000; 0x00000002");
    expect_values("ddp.queue", "1; 0; 0; 0; 0; 2; 0; 0; 1; 3; 0");
    expect_values("rdmap.invalidate_stag", "0x00000004; 0x00000006");
    expect_values("rdmap.data_length", "5; 6; 1; 2; 3; 4; 0");
    expect_values("rdmap.read.size", "9");
    expect_values("rdmap.immediate", "0x0000000200000007; 0x0000000200000007");
    expect_values("rdmap.atomic.operation", "compare and swap (2)");
    expect_values("rdmap.atomic.id", "7");
    expect_values("rdmap.atomic_response.original", "0x0000000700000000");
    expect_values("mpa.crc_expected", "");
}

Test(decoding, a_terminate_with_the_refused_header)
{
    const uint8_t terminate[20] = {0x01, 0x02, 0xC0, 0, 0x04, 0x0E, 0xC1, 0x40, 0, 0, 0x12, 0x34};

    connect_mpa(SETUP_CRC, true);
    put_fpdu(&server,
             (struct segment){ROCE_RDMAP_TERMINATE, .data = terminate, .size = 20, .crc_error = 1});
    flush(&server, MSS);
    expect_values("rdmap.terminate.layer", "RDMAP (0)");
    expect_values("rdmap.terminate.type", "remote protection error (1)");
    expect_values("rdmap.terminate.code", "access rights violated (2)");
    expect_values("rdmap.terminate.length", "1038");
    expect_values("rdmap.terminate.opcode", "Write (0)");
    expect_values("rdmap.terminate.stag", "0x00001234");
    expect_values("mpa.crc_status", "bad");
}

Test(decoding, a_marker_may_split_any_header)
{
    connect_mpa(SETUP_CRC | SETUP_MARKERS, true);
    for (uint32_t filler = 430; filler < 500; filler += 4) {
        uint32_t phase = (client.size - client.origin) % 512;

        put_fpdu(&client, (struct segment){ROCE_RDMAP_SEND, .size = filler + (512 - phase) % 512});
        flush(&client, MSS);
        put_fpdu(&client, (struct segment){ROCE_RDMAP_WRITE, .stag = 1,
                                           .offset = 0x0102030405060708, .size = 4});
        put_read_request(&client, 1, 1234, 0xABCD);
        flush(&client, MSS);
        expect_values("ddp.tagged_offset", "0x0102030405060708");
        expect_values("rdmap.read.source_stag", "0x0000abcd");
        expect_values("mpa.crc_status", "good; good");
        expect_values("mpa.bad_marker", "");
    }
}

Test(decoding, an_fpdu_over_several_segments)
{
    connect_mpa(SETUP_CRC, true);
    put_fpdu(&client, (struct segment){ROCE_RDMAP_SEND, .size = 100});
    put_fpdu(&client, (struct segment){ROCE_RDMAP_SEND, .size = 8});
    play_range(&client, 27, 37);
    expect_values("mpa.continues", "yes");
    expect_values("ddp.msn", "");
    play_range(&client, 37, 100);
    expect_values("mpa.rest.length", "63");
    cr_expect_eq(roce_iwarp_headers_end(&played), played.payload_offset + 10U);
    flush(&client, MSS);
    expect_values("mpa.rest.crc_status", "good");
    expect_values("ddp.msn", "2");

    pass(MS);
    cr_expect_eq(play_range(&client, 100, client.size), ROCE_VERDICT_RETRANSMISSION);
    expect_values("ddp.msn", "2");
}

Test(decoding, blanking_leaves_headers_and_good_crcs_but_no_data)
{
    static uint8_t copy[BUILD_BUFFER_SIZE];
    uint8_t secret[600];

    memset(secret, 'S', sizeof secret);
    connect_mpa(SETUP_CRC | SETUP_MARKERS, true);
    for (unsigned i = 0; i < 4; i++)
        put_fpdu(&client, (struct segment){ROCE_RDMAP_SEND, .data = secret, .size = sizeof secret});
    play_range(&client, 27, 200);
    flush(&client, 4000);

    uint32_t end = roce_iwarp_headers_end(&played);

    cr_expect_eq(end, played.frame.captured_length - sizeof secret - 8);
    memcpy(copy, played.frame.data, end);
    roce_iwarp_blank_data(&played, copy);
    cr_expect_null(memmem(copy, end, "SS", 2));
    played.frame.data = copy;
    played.frame.captured_length = played.captured_end = end;
    expect_values("ddp.msn", "2; 3; 4");
    expect_values("mpa.crc_status", "good; good; cut");
    expect_values("mpa.bad_marker", "");
}
