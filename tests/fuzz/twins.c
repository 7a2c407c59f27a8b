#include "twins.h"

#include <stdlib.h>

#include "base/time.h"
#include "dissector/iwarp.h"
#include "engine/batch.h"
#include "script.h"
#include "summaries.h"

#define GIGABIT UINT64_C(1000000000)

static const struct roce_selection everything;

static void on_event(void *context, const struct roce_event *event)
{
    struct twins *twins = context;

    REQUIRE(event->frame <= twins->frames);
    if (event->kind == ROCE_EVENT_OCCURRENCE) {
        check_occurrence(event->occurrence, twins->frames);
    } else if (event->kind == ROCE_EVENT_RELATION) {
        REQUIRE(event->relation.earlier_frame <= twins->frames);
        REQUIRE(event->relation.frame <= twins->frames);
        REQUIRE(event->relation.latency_ns >= ROCE_UNKNOWN);
    } else if (event->kind == ROCE_EVENT_EVICTED) {
        check_connection(event->evicted);
    }
}

void twins_start(struct twins *twins, struct input *input)
{
    static const uint32_t caps[] = {1000, 1, 2, 5};
    static const uint64_t speeds[] = {0, 100 * GIGABIT, GIGABIT, 1000};
    uint8_t settings = take_byte(input);
    uint8_t extras = take_byte(input);
    struct roce_engine_options options;

    *twins = (struct twins){
        .decode.skip_crc = settings >> 4 & 1,
        .shows_packets = extras % 16 == 1,
        .now_ns = 1700000000 * ROCE_SECOND,
    };
    if (extras == 2)
        twins->series = roce_series_create(ROCE_SERIES_PACKETS, &everything, &twins->decode);
    roce_engine_default_options(&options);
    options.max_connections = caps[settings & 3];
    options.link_speed = speeds[settings >> 2 & 3];
    options.idle_timeout_ns = settings & 0x20 ? ROCE_SECOND : 0;
    options.strict = extras % 4 == 3;
    twins->batched = roce_engine_create(&options);

    options.hash_seed = 0x9E3779B97F4A7C15;
    twins->single = roce_engine_create(&options);
    REQUIRE(twins->single && twins->batched);
    REQUIRE(roce_engine_subscribe(
        twins->single,
        &(struct roce_subscriber){settings & 0x40 ? UINT32_MAX
                                                  : ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE) |
                                                        ROCE_EVENT_BIT(ROCE_EVENT_EVICTED),
                                  on_event, twins}));
    REQUIRE(!twins->series || roce_series_subscribe(twins->series, twins->single));
    twins->stages = roce_engine_batch_new(twins->batched);
    REQUIRE(twins->stages);
}

/* Frees the frames too, so that ASan sees an engine that keeps a pointer into one. */
static void flush(struct twins *twins)
{
    struct roce_frame frames[TWINS_BATCH];

    for (size_t i = 0; i < twins->waiting; i++)
        frames[i] = twins->batch[i].frame;
    roce_engine_prepare(twins->stages, &twins->decode, frames, twins->waiting);
    roce_engine_feed_alone(twins->stages);
    while (twins->waiting)
        free(twins->bytes[--twins->waiting]);
}

static void check_verdict(const struct twins *twins, const struct roce_verdict *verdict)
{
    struct roce_connection connection;
    struct roce_histogram histogram;

    REQUIRE(verdict->flags >> ROCE_VERDICT_FLAG_COUNT == 0);
    REQUIRE(verdict->related_frame <= twins->frames);
    REQUIRE(verdict->bytes_in_flight >= ROCE_UNKNOWN);
    REQUIRE(verdict->latency_ns >= ROCE_UNKNOWN && verdict->pause_ns >= ROCE_UNKNOWN);
    if (twins->shows_packets && roce_engine_connection(twins->single, verdict->flow, &connection)) {
        check_connection(&connection);
        roce_engine_histogram(twins->single, verdict->flow, ROCE_LATENCY_ACK, &histogram);
    }
}

/* What cutting a packet down to its headers does to iWARP. */
static void blank_data(const struct roce_packet *packet)
{
    uint32_t end = roce_iwarp_headers_end(packet);

    REQUIRE(end <= packet->frame.captured_length);

    uint8_t *copy = exact_copy(packet->frame.data, end);

    roce_iwarp_blank_data(packet, copy);
    free(copy);
}

void twins_feed(struct twins *twins, struct roce_frame frame)
{
    struct roce_packet packet;
    struct roce_verdict verdict;

    frame.data = twins->bytes[twins->waiting] = exact_copy(frame.data, frame.captured_length);
    frame.number = ++twins->frames;
    frame.time_ns = twins->now_ns;
    roce_decode(&twins->decode, &frame, &packet);
    twins->batch[twins->waiting++] = packet;

    roce_engine_feed(twins->single, &packet, &verdict);
    roce_verdict_apply(&verdict, &packet);
    check_verdict(twins, &verdict);
    if (roce_is_iwarp(&packet))
        blank_data(&packet);
    if (twins->shows_packets)
        show_packet(&packet, &verdict);
    if (twins->waiting == TWINS_BATCH)
        flush(twins);
}

static void control(struct twins *twins, struct input *input)
{
    struct roce_engine *engines[] = {twins->single, twins->batched};
    uint8_t action = take_byte(input) % 4;
    uint8_t value = take_byte(input);

    flush(twins);
    if (action == 0)
        check_snapshot(twins->single, value & 1 ? ROCE_SNAPSHOT_COPY : ROCE_SNAPSHOT_BORROW,
                       twins->frames);
    twins->drops += action == 1 ? value : 0;
    for (size_t i = 0; i < ROCE_COUNT(engines); i++) {
        roce_engine_set_capture_drops(engines[i], twins->drops);
        if (action == 2)
            roce_engine_advance(engines[i], twins->now_ns);
        if (action == 3)
            roce_engine_set_link_speed(engines[i], value & 1, UINT64_MAX >> (value >> 2));
    }
}

bool twins_common_step(struct twins *twins, unsigned kind, struct input *input)
{
    twins->now_ns = time_after(twins->now_ns, take_byte(input));
    if (kind == STEP_RAW)
        twins_feed(twins, take_frame(input));
    else if (kind == STEP_CONTROL)
        control(twins, input);
    return kind < FIRST_OWN_STEP;
}

static void write_others(struct twins *twins, struct roce_printer *printer,
                         struct roce_report *report)
{
    static const struct roce_selection first = {.number_count = 1, .numbers = {1}};
    const struct roce_writer *table;

    roce_report_text(printer, report);
    if (report->fabric->job_count)
        roce_report_json(printer, report);
    if (twins->series) {
        roce_series_finish(twins->series, &report->scope);
        roce_report_html(printer, report, twins->series);
    }
    if (twins->shows_packets) {
        /* The timeline's thousands of rows would take most of the fuzzer's time. */
        for (size_t i = 0; (table = roce_csv_table_at(i)); i++)
            if (table->needs == ROCE_SERIES_NONE)
                table->write(printer, report, NULL);
        report->scope = roce_scope_of(report->scope.snapshot, &first);
        roce_report_text(printer, report);
    }
}

/* Leaves the JSON report in `json`. */
static void conclude(struct twins *twins, struct roce_engine *engine, char *json, size_t size)
{
    static struct roce_printer printer;
    char discarded[1];

    roce_engine_finish(engine);
    REQUIRE(!roce_engine_out_of_memory(engine));

    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);

    REQUIRE(snapshot);

    struct roce_report report = {.scope = roce_scope_of(snapshot, &everything)};

    roce_printer_to_string(&printer, json, size);
    roce_report_json(&printer, &report);
    roce_printer_flush(&printer);
    if (engine == twins->single) {
        check_snapshot(engine, ROCE_SNAPSHOT_BORROW, twins->frames);

        /* It comes after the JSON that is compared, since it changes the snapshot. */
        struct roce_point point = {.name = "", .snapshot = snapshot};
        struct roce_fabric *fabric = roce_fabric_new(&point, 1);

        REQUIRE(fabric);
        report = (struct roce_report){roce_scope_of(snapshot, &everything), .fabric = fabric};
        roce_printer_to_string(&printer, discarded, sizeof discarded);
        write_others(twins, &printer, &report);
        roce_fabric_free(fabric);
    } else {
        check_summary(snapshot, json, size);
    }
    roce_snapshot_free(snapshot);
}

void twins_finish(struct twins *twins)
{
    static char single[1 << 20], batched[1 << 20];

    flush(twins);
    conclude(twins, twins->single, single, sizeof single);
    conclude(twins, twins->batched, batched, sizeof batched);
    require_same_text("singly", single, "in batches", batched);
    roce_series_destroy(twins->series);
    roce_engine_destroy(twins->single);
    roce_engine_batch_free(twins->stages);
    roce_engine_destroy(twins->batched);
}
