/* Seeds for the summary target. */
#include <zstd.h>

#include "seeds.h"
#include "summaries.h"

#define MAX_POINTS      2
#define MAX_CONNECTIONS 3 /* which keeps a seed short */
#define MAX_LINE_BYTES  (1 << 20)

/* Each point is further along the way, so it sees the frames later. */
static struct roce_snapshot *analyse(const struct roce_frame *frames, size_t count, size_t point)
{
    struct roce_engine_options options;

    roce_engine_default_options(&options);
    options.max_connections = MAX_CONNECTIONS;
    options.link_speed = point * UINT64_C(100000000000);

    struct roce_engine *engine = roce_engine_create(&options);
    REQUIRE(engine);
    for (size_t i = 0; i < count; i++) {
        struct roce_frame frame = frames[i];
        struct roce_packet packet;

        frame.time_ns += 1000 * (int64_t)point;
        roce_decode(&(struct roce_decode_options){0}, &frame, &packet);
        roce_engine_feed(engine, &packet, NULL);
    }
    roce_engine_finish(engine);

    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_COPY_TRAILS);
    REQUIRE(snapshot);
    roce_engine_destroy(engine);
    return snapshot;
}

void write_summary_lines(FILE *file, const struct roce_frame *frames, size_t count, size_t points)
{
    static const char *const names[MAX_POINTS] = {"near", "far"};
    static char lines[MAX_LINE_BYTES];
    struct roce_input_file input = {"seed\xFF.pcap", .format = "pcap"};
    struct roce_input_interface interface = {"eth0", .link_type = 1};
    struct roce_summary_point all[MAX_POINTS] = {0};
    size_t size;

    REQUIRE(points <= MAX_POINTS);
    for (size_t i = 0; i < points; i++) {
        all[i].point = (struct roce_point){.name = names[i], .snapshot = analyse(frames, count, i)};
        all[i].inputs = (struct roce_inputs){
            .file_count = 1, .files = &input, .interface_count = 1, .interfaces = &interface};
    }
    char *bytes = write_as_summary(all, points, &size);
    size = ZSTD_decompress(lines, sizeof lines, bytes, size);
    REQUIRE(!ZSTD_isError(size) && fwrite(lines, 1, size, file) == size);
    free(bytes);
    for (size_t i = 0; i < points; i++)
        roce_snapshot_free(all[i].point.snapshot);
}
