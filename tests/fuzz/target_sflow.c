/* sFlow, from the parser to the reports. An input is datagrams, each after its length (2). */
#include <stdlib.h>

#include "report/report.h"
#include "twins.h"

#define HEADERS      28 /* IPv4 and UDP */
#define LONGEST      9000
#define FEW_FOLLOWED 64 /* connections, so that some are evicted */

static void check_samples(const struct roce_packet *packet)
{
    const uint8_t *start = packet->frame.data + packet->payload_offset;
    const uint8_t *end = packet->frame.data + packet->frame.captured_length;
    struct roce_sflow datagram = roce_sflow_open(packet);
    uint32_t count = 0;

    for (struct roce_sflow_sample it; roce_sflow_next(&datagram, &it); count++) {
        const struct roce_sflow_bytes parts[] = {
            {it.frame.data, it.frame.captured_length}, it.name, it.trap};

        for (size_t i = 0; i < ROCE_COUNT(parts); i++)
            REQUIRE(!parts[i].size ||
                    (parts[i].bytes >= start && parts[i].bytes + parts[i].size <= end));
    }
    REQUIRE(count <= datagram.sample_count && (datagram.fault || count == datagram.sample_count));
}

static void feed(struct roce_engine *engine, struct input payload, uint64_t number)
{
    uint32_t length = HEADERS + (uint32_t)payload.size;
    uint8_t bytes[HEADERS + LONGEST] = {
        0x45,     [2] = (uint8_t)(length >> 8), (uint8_t)length,
        [9] = 17, [22] = ROCE_SFLOW_PORT >> 8,  ROCE_SFLOW_PORT & 0xFF};
    struct roce_verdict verdict;
    struct roce_packet packet;

    if (payload.size)
        memcpy(bytes + HEADERS, payload.data, payload.size);
    uint8_t *copy = exact_copy(bytes, length);
    roce_decode(&(struct roce_decode_options){0},
                &(struct roce_frame){copy, (int64_t)number * 100000, number, length, length,
                                     ROCE_LINK_RAW_IP, 0},
                &packet);
    REQUIRE(roce_is_sflow(&packet));
    check_samples(&packet);
    roce_engine_feed(engine, &packet, &verdict);
    show_packet(&packet, &verdict);
    free(copy);
}

static void write_reports(const struct roce_engine *engine)
{
    static const struct roce_selection everything;
    static struct roce_printer printer;
    static char text[1 << 18];
    struct roce_point point = {"sflow",
                               .snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW)};
    struct roce_fabric *fabric = roce_fabric_new(&point, 1);

    REQUIRE(fabric);
    struct roce_report report = {roce_scope_of(fabric->snapshot, &everything), .fabric = fabric};

    roce_printer_to_string(&printer, text, sizeof text);
    roce_report_text(&printer, &report);
    roce_report_json(&printer, &report);
    REQUIRE(roce_printer_flush(&printer) && !strchr(text, '\033'));
    roce_fabric_free(fabric);
    roce_snapshot_free(point.snapshot);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    struct roce_engine_options options;
    uint64_t frames = 0;

    roce_engine_default_options(&options);
    options.max_connections = FEW_FOLLOWED;
    struct roce_engine *engine = roce_engine_create(&options);
    REQUIRE(engine);
    while (input.size)
        feed(engine, take_bytes(&input, take_number(&input, 2) % LONGEST), ++frames);
    roce_engine_finish(engine);
    check_snapshot(engine, ROCE_SNAPSHOT_COPY_TRAILS, frames);
    write_reports(engine);
    roce_engine_destroy(engine);
    return 0;
}
