/* Captures several times as long as the delay line, with far more connections than a top K. */
#include <criterion/criterion.h>

#include "series/series.h"
#include "support/builder.h"

#define CONNECTIONS 2000
#define ROUNDS      (3 * TRACER_DELAY / (2 * CONNECTIONS))
#define HEAVY       1500 /* sends more than the others */
#define LOSSY       1700 /* loses one packet, midway */
#define MARKED      1800 /* its first packet is marked CE */
#define QUIET       1900

static struct roce_engine *engine;
static struct roce_series *series;
static struct roce_snapshot *snapshot;
static struct roce_selection selection;
static const struct roce_decode_options decode;
static uint64_t frames;

static void feed(uint32_t connection, uint32_t round, uint8_t opcode, uint8_t syndrome)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    bool is_ack = opcode == OP_ACK;
    struct build_path path = {.source = build_host(is_ack ? 1 : 1 + connection),
                              .destination = build_host(is_ack ? 1 + connection : 1),
                              .ip_id = (uint16_t)frames,
                              .ecn = connection == MARKED && round == 0 && !is_ack ? 3 : 0,
                              .time_ns = (int64_t)frames * 10,
                              .number = frames + 1};
    struct build_transport transport = {
        .opcode = opcode,
        .dest_qp = 100 + connection,
        .psn = connection * 1000 + round,
        .ack_request = !is_ack,
        .syndrome = syndrome,
        .msn = round + 1,
        .payload_length = is_ack                ? 0
                          : connection == HEAVY ? 1024
                                                : 16,
    };
    struct roce_frame frame = build_transport(buffer, &path, &transport);
    struct roce_packet packet;

    frames++;
    roce_decode(&decode, &frame, &packet);
    roce_engine_feed(engine, &packet, NULL);
}

static void run(void)
{
    struct roce_engine_options options;
    roce_engine_default_options(&options);
    engine = roce_engine_create(&options);
    series = roce_series_create(ROCE_SERIES_PACKETS, &selection, &decode);
    cr_assert(roce_series_subscribe(series, engine));
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t connection = 1; connection <= CONNECTIONS; connection++) {
            feed(connection, round, OP_SEND_ONLY, 0);
            if (connection == LOSSY && round == ROUNDS / 2) {
                feed(connection, round, OP_ACK, SYNDROME_NAK(ROCE_NAK_SEQUENCE));
                feed(connection, round, OP_SEND_ONLY, 0);
            }
            feed(connection, round, OP_ACK, SYNDROME_ACK);
        }
    }
    roce_engine_finish(engine);
    snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);
    cr_assert_eq(snapshot->connection_count, CONNECTIONS);
    struct roce_scope scope = roce_scope_of(snapshot, &selection);
    roce_series_finish(series, &scope);
}

static void clean_up(void)
{
    roce_snapshot_free(snapshot);
    roce_series_destroy(series);
    roce_engine_destroy(engine);
}

TestSuite(tracer, .fini = clean_up);

static const struct trace *trace_of(uint32_t connection)
{
    const struct trace *trace = NULL;
    for (size_t i = 0; i < series->featured_count; i++)
        if (series->featured[i].index == connection - 1)
            trace = series->featured[i].trace;
    cr_assert_not_null(trace);
    for (size_t i = 0; i < trace->count; i++)
        cr_assert_eq(trace->points[i].psn / 1000, connection);
    return trace;
}

Test(tracer, follows_the_busiest_and_keeps_the_run_up_to_a_late_loss)
{
    run();
    cr_expect_eq(trace_of(HEAVY)->count, (size_t)2 * ROUNDS);

    const struct trace *lossy = trace_of(LOSSY);
    cr_expect(lossy->offered[POINT_NAK] == 1 && lossy->offered[POINT_RESENT] == 1);
    cr_expect_lt(lossy->points[0].psn % 1000, ROUNDS / 2 - ROUNDS / 4);
    cr_expect_eq(lossy->points[lossy->count - 1].psn % 1000, ROUNDS - 1);
}

Test(tracer, follows_the_first_connection_with_a_mark)
{
    run();
    cr_expect_eq(trace_of(MARKED)->count, (size_t)2 * ROUNDS);
}

Test(tracer, follows_a_selected_connection_from_its_start)
{
    selection = (struct roce_selection){.number_count = 1, .numbers = {QUIET}};
    run();
    cr_expect_eq(series->featured_count, 1);
    cr_expect_eq(trace_of(QUIET)->count, (size_t)2 * ROUNDS);
}

Test(tracer, follows_both_directions_of_a_selected_qp)
{
    selection = (struct roce_selection){.qp_count = 1, .qps = {{true, build_host(1), 100 + QUIET}}};
    run();
    cr_expect_eq(series->featured_count, 1);
    cr_expect_eq(trace_of(QUIET)->offered[POINT_SENT], ROUNDS);
    cr_expect_eq(trace_of(QUIET)->offered[POINT_ACK], ROUNDS);
}
