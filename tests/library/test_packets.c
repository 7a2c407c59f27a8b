/* Frames of the caller's own, and what is read from them. */
#include "base/macros.h"
#include "feeding.h"

static uint8_t buffer[BUILD_BUFFER_SIZE];
static struct roce_analysis *analysis;

static void start(void)
{
    analysis = roce_analysis_new(NULL, NULL);
}

static void stop(void)
{
    roce_analysis_free(analysis);
}

static void restart(struct roce_analysis_options options)
{
    options.size = sizeof options;
    stop();
    analysis = roce_analysis_new(&options, NULL);
    cr_assert(analysis);
}

static struct roce_pkt *feed_transport(struct build_path path, struct build_transport transport)
{
    return feed(analysis, build_transport(buffer, &path, &transport));
}

static const struct build_path plain;
static const struct build_transport write_only = {OP_WRITE_ONLY,
                                                  .dest_qp = 18,
                                                  .psn = 7,
                                                  .virtual_address = UINT64_MAX - 1,
                                                  .dma_length = 4,
                                                  .payload_length = 4,
                                                  .payload = (const uint8_t *)"data"};

TestSuite(packets, .init = start, .fini = stop);

Test(packets, transport)
{
    struct roce_pkt *pkt = feed_transport(plain, write_only);

    cr_expect_eq(roce_pkt_kind(pkt), ROCE_PKT_TRANSPORT);
    cr_expect_str_eq(roce_pkt_source(pkt), "192.0.2.1");
    cr_expect_str_eq(roce_pkt_destination(pkt), "192.0.2.2");
    cr_expect_eq(roce_pkt_source_qp(pkt), ROCE_NO_VALUE);
    cr_expect_eq(roce_pkt_dest_qp(pkt), 18);
    cr_expect_eq(roce_pkt_psn(pkt), 7);
    cr_expect_eq(roce_pkt_opcode(pkt), OP_WRITE_ONLY);
    cr_expect_eq(roce_pkt_nak(pkt), ROCE_PKT_NAK_NONE);
    cr_expect_eq(roce_pkt_frame(pkt)->wire_length, roce_pkt_frame(pkt)->captured_length);
    cr_expect_eq(roce_pkt_frame(feed_transport(plain, write_only))->number, 2);
}

Test(packets, other_kinds)
{
    struct roce_pkt *pkt =
        feed(analysis, build_pause(buffer, &plain, &(struct roce_pause){.enabled = 1 << 3}));
    cr_expect_eq(roce_pkt_kind(pkt), ROCE_PKT_PAUSE);
    cr_expect_null(roce_pkt_source(pkt));
    cr_expect_eq(roce_pkt_psn(pkt), ROCE_NO_VALUE);

    pkt = feed(analysis, build_lldp(buffer, &plain, &(struct roce_dcbx){.has_pfc = true}));
    cr_expect_eq(roce_pkt_kind(pkt), ROCE_PKT_LLDP);
    pkt = feed(analysis, build_tcp(buffer, &plain, 1, (const uint8_t *)"GET /", 5));
    cr_expect_eq(roce_pkt_kind(pkt), ROCE_PKT_OTHER);
    cr_expect_eq(roce_pkt_kind(feed(analysis, (struct roce_frame){0})), ROCE_PKT_OTHER);
}

Test(packets, naks)
{
    static const struct {
        uint8_t syndrome;
        enum roce_pkt_nak nak;
        const char *name;
    } cases[] = {
        {SYNDROME_ACK, ROCE_PKT_NAK_NONE, "none"},
        {SYNDROME_RNR(3), ROCE_PKT_NAK_RNR, "receiver not ready"},
        {SYNDROME_NAK(0), ROCE_PKT_NAK_SEQUENCE, "sequence error"},
        {SYNDROME_NAK(1), ROCE_PKT_NAK_INVALID_REQUEST, "invalid request"},
        {SYNDROME_NAK(2), ROCE_PKT_NAK_REMOTE_ACCESS, "remote access error"},
        {SYNDROME_NAK(3), ROCE_PKT_NAK_REMOTE_OPERATION, "remote operation error"},
        {SYNDROME_NAK(4), ROCE_PKT_NAK_INVALID_RD_REQUEST, "invalid RD request"},
        {SYNDROME_NAK(31), ROCE_PKT_NAK_RESERVED, "reserved"},
    };
    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct build_transport ack = {OP_ACK, .syndrome = cases[i].syndrome};
        cr_expect_eq(roce_pkt_nak(feed_transport(plain, ack)), cases[i].nak);
        cr_expect_str_eq(roce_pkt_nak_name(cases[i].nak), cases[i].name);
    }
}

Test(packets, fields)
{
    struct roce_pkt *pkt = feed_transport(plain, write_only);
    uint64_t number = 0;
    const char *text;
    const uint8_t *bytes;
    size_t length;

    cr_expect_eq(roce_pkt_field_number(pkt, "roce.reth.va", 0, &number), 0);
    cr_expect_eq(roce_pkt_field_number(pkt, "roce.reth.va", 1, &number), ROCE_NO_VALUE);
    cr_expect_eq(roce_pkt_field_number(pkt, "roce.aeth.msn", 0, &number), ROCE_NO_VALUE);
    cr_expect_eq(roce_pkt_field_number(pkt, "roce.ip.src", 0, &number), ROCE_NO_SUCH_NAME);
    cr_expect_eq(roce_pkt_field_number(pkt, "roce.nothing", 0, &number), ROCE_NO_SUCH_NAME);
    cr_expect_eq(number, UINT64_MAX - 1);

    cr_assert_eq(roce_pkt_field_text(pkt, "roce.bth.opcode", 0, &text), 0);
    cr_expect_str_eq(text, "RC WRITE Only (0x0a)");
    cr_assert_eq(roce_pkt_field_bytes(pkt, "roce.ip.dst", 0, &bytes, &length), 0);
    cr_expect(length == 4 && memcmp(bytes, "\xc0\x00\x02\x02", 4) == 0);
}

Test(packets, fields_that_repeat)
{
    struct roce_dcbx dcbx = {.application_count = 2,
                             .applications = {{.selector = ROCE_DCBX_DSCP, .priority = 3},
                                              {.selector = ROCE_DCBX_DSCP, .priority = 6}}};
    struct roce_pkt *pkt = feed(analysis, build_lldp(buffer, &plain, &dcbx));
    uint64_t priorities[3] = {0};

    for (size_t i = 0; i < ROCE_COUNT(priorities); i++)
        cr_expect_eq(roce_pkt_field_number(pkt, "roce.dcbx.app.priority", i, &priorities[i]),
                     i < 2 ? 0 : ROCE_NO_VALUE);
    cr_expect(priorities[0] == 3 && priorities[1] == 6);
}

Test(packets, verdicts)
{
    struct build_transport later = write_only;
    later.psn += 3;

    feed_transport(plain, write_only);
    struct roce_pkt *pkt = feed_transport(plain, later);
    cr_expect_eq(roce_pkt_verdict(pkt, "gap"), 2);
    cr_expect_eq(roce_pkt_verdict(pkt, "retransmission"), 0);
    cr_expect_eq(roce_pkt_verdict(pkt, "latency_ns"), ROCE_NO_VALUE);
    cr_expect_eq(roce_pkt_verdict(pkt, "resent"), ROCE_NO_SUCH_NAME);
    cr_expect_null(roce_pkt_relation(pkt));
}

Test(packets, options_reach_the_decoder_and_the_engine)
{
    static const int8_t priorities[64] = {[26] = 5};
    static const uint16_t port = 5000;
    struct build_path path = {.dscp = 26, .dest_port = port};
    struct build_transport corrupt = write_only;
    corrupt.icrc_error = 1;

    cr_expect_eq(roce_pkt_verdict(feed_transport(plain, corrupt), "bad_icrc"), 1);
    cr_expect_eq(roce_pkt_kind(feed_transport(path, corrupt)), ROCE_PKT_OTHER);

    restart((struct roce_analysis_options){
        .dscp_to_prio = priorities, .udp_ports = &port, .udp_port_count = 1, .skip_crc = 1});
    struct roce_pkt *pkt = feed_transport(path, corrupt);
    cr_expect_eq(roce_pkt_kind(pkt), ROCE_PKT_TRANSPORT);
    cr_expect_eq(roce_pkt_verdict(pkt, "priority"), 5);
    cr_expect_eq(roce_pkt_verdict(pkt, "bad_icrc"), 0);
}

Test(packets, drops_add_up)
{
    struct roce_raw_frame frame = raw(build_transport(buffer, &plain, &write_only));
    frame.drops = 4;

    cr_assert(roce_analysis_feed(analysis, &frame, NULL));
    cr_assert(roce_analysis_feed(analysis, &frame, NULL));
    cr_assert(roce_analysis_finish(analysis, NULL));
    cr_expect_eq(roce_record_number(roce_analysis_summary(analysis), "capture.dropped_packets"), 8);
}
