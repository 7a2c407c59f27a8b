#include <criterion/criterion.h>

#include "base/macros.h"
#include "series/pause_log.h"
#include "support/builder.h"

#define QUANTUM_NS 10
#define TODAY      INT64_C(1700000000000000000)

static struct pause_log pauses;
static struct timeline timeline;
static struct roce_engine *engine;

static void on_pause(void *context, const struct roce_event *event)
{
    roce_pause_log_add(context, &timeline, event->time_ns, &event->pause);
}

static void start(void)
{
    struct roce_engine_options options;

    roce_engine_default_options(&options);
    options.link_speed = UINT64_C(1000000000) * ROCE_QUANTUM_BITS / QUANTUM_NS;
    engine = roce_engine_create(&options);
    cr_assert(roce_engine_subscribe(
        engine, &(struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_PAUSE), on_pause, &pauses}));
}

static void stop(void)
{
    roce_engine_destroy(engine);
}

TestSuite(pause_log, .init = start, .fini = stop);

/* For priority 3, and half as long for priority 4. */
static void send_pause(int64_t time_ns, uint32_t host, uint16_t quanta)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_pause pause = {1 << 3 | 1 << 4, {[3] = quanta, [4] = quanta / 2}};
    struct build_path path = {.source = build_host(host), .time_ns = time_ns};
    struct roce_frame frame = build_pause(buffer, &path, &pause);
    struct roce_packet packet;

    roce_decode(&(struct roce_decode_options){0}, &frame, &packet);
    roce_engine_feed(engine, &packet, NULL);
}

static uint64_t paused_ns(unsigned priority)
{
    uint64_t total = 0;
    roce_pause_log_finish(&pauses, &timeline);
    for (size_t i = 0; i < timeline.count; i++)
        total += timeline.buckets[i].values[COLUMN_PAUSED + priority];
    return total;
}

Test(pause_log, a_frame_replaces_its_senders_timer)
{
    send_pause(TODAY, 1, 1000);
    send_pause(TODAY + 4000, 1, 100);
    send_pause(TODAY + 20000, 1, 1000);
    send_pause(TODAY + 20500, 1, 0);
    cr_expect_eq(paused_ns(3), 5000 + 500);
    cr_expect_eq(paused_ns(4), 4500 + 500);
    cr_expect_eq(pauses.count, 4);
}

Test(pause_log, an_xon_leaves_other_senders_pauses)
{
    send_pause(TODAY, 1, 1000);
    send_pause(TODAY + 1000, 2, 2000);
    send_pause(TODAY + 2000, 2, 0);
    cr_expect_eq(paused_ns(3), 10000);
}

Test(pause_log, a_wild_time_hides_no_later_pause)
{
    send_pause(ROCE_TIME_MAX, 1, 100);
    send_pause(TODAY, 1, 100);
    send_pause(0, 1, 100);
    cr_expect_eq(paused_ns(3), 3000);
}

Test(pause_log, the_longest_stretches_stay_listed)
{
    const uint64_t frames = 50000;
    size_t long_ones = 0;
    for (uint64_t i = 0; i < frames; i++)
        send_pause(TODAY + (int64_t)i * 100000, 1, i % 100 ? 10 : 1000);
    cr_expect_eq(paused_ns(3), (frames / 100 * 1000 + frames / 100 * 99 * 10) * QUANTUM_NS);
    for (size_t i = 0; i < pauses.count; i++)
        long_ones += pauses.stretches[i].end_ns - pauses.stretches[i].start_ns == 10000;
    cr_expect_eq(long_ones, frames / 100);
    cr_expect_eq(pauses.total, 2 * frames);
}
