/* The classic pcap format: a file header, then a record header before each packet. */
#include "source.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FILE_VERSION_MAJOR = 4,
    FILE_VERSION_MINOR = 6,
    FILE_SNAP_LENGTH = 16,
    FILE_LINK_TYPE = 20,
    FILE_HEADER_BYTES = 24,
};

enum {
    RECORD_SECONDS = 0,
    RECORD_FRACTION = 4,
    RECORD_CAPTURED_LENGTH = 8,
    RECORD_WIRE_LENGTH = 12,
};

/* libpcap's largest snap length. Some writers state a smaller one than they keep to. */
#define USUAL_PACKET_LIMIT 262144

/* A guess at a record's start needs so many headers in a row that look right. */
#define GUESS_RECORDS 4
#define GUESS_SECONDS 3600 /* the most between two of them */

static const struct variant {
    uint32_t magic;
    uint8_t time_digits;
    uint8_t record_header_bytes;
} variants[] = {
    {0xA1B2C3D4, 6, 16},
    {0xA1B23C4D, 9, 16},
    {0xA1B2CD34, 6, 24}, /* "modified" pcap, which some switches and routers still write */
};

static const struct variant *find_variant(const uint8_t *magic)
{
    for (size_t i = 0; i < ROCE_COUNT(variants); i++)
        if (roce_le32(magic) == variants[i].magic || roce_be32(magic) == variants[i].magic)
            return &variants[i];
    return NULL;
}

static bool recognises(const uint8_t magic[ROCE_MAGIC_BYTES])
{
    return find_variant(magic) != NULL;
}

static bool start(struct roce_source *source)
{
    if (!roce_source_need(source, FILE_HEADER_BYTES, "the file header"))
        return false;
    const uint8_t *header = source->input.at;
    const struct variant *variant = find_variant(header);
    if (!variant)
        return roce_source_damaged(source, "the file changed while being read");

    bool big_endian = roce_be32(header) == variant->magic;
    unsigned major = roce_load16(header + FILE_VERSION_MAJOR, big_endian);
    if (major != 2)
        return roce_source_unusable(source, "pcap version %u.%u is not supported", major,
                                    roce_load16(header + FILE_VERSION_MINOR, big_endian));

    /* The upper half tells of an FCS. The decoder finds a packet's end without it. */
    uint16_t link_type = (uint16_t)roce_load32(header + FILE_LINK_TYPE, big_endian);
    if (!roce_source_add_interface(source, link_type,
                                   roce_load32(header + FILE_SNAP_LENGTH, big_endian),
                                   roce_clock_make(variant->time_digits, 0)))
        return false;
    source->layout.big_endian = big_endian;
    source->layout.record_header_bytes = variant->record_header_bytes;
    source->input.at += FILE_HEADER_BYTES;
    return true;
}

static uint32_t packet_limit(const struct roce_layout *layout)
{
    return ROCE_MIN(ROCE_MAX(layout->links[0].snap_length, USUAL_PACKET_LIMIT),
                    ROCE_MAX_RECORD_BYTES);
}

/* Names what would read as an empty packet but is none; NULL for a real record. */
static const char *false_record(const uint8_t *record)
{
    if (roce_le64(record + RECORD_CAPTURED_LENGTH) != 0)
        return NULL;
    if (roce_le64(record) == 0) /* left by a crash, or by preallocation */
        return "zeros stand where a packet should start";
    if (find_variant(record))
        return "a second pcap file starts; pass the files separately, not joined with cat";
    return NULL;
}

/* Inlined, so that each byte order gets its own loop. */
ROCE_INLINE size_t walk_in_order(const struct roce_layout *layout, struct roce_walk *walk,
                                 struct roce_frame *frames, size_t capacity, bool big_endian)
{
    const struct roce_link link = layout->links[0];
    const struct roce_walk bounds = *walk;
    const size_t header_bytes = layout->record_header_bytes;
    const uint32_t limit = packet_limit(layout);
    const uint8_t *record = bounds.at;
    size_t count = 0;

    while (count < capacity && record < bounds.stop &&
           (size_t)(bounds.end - record) >= header_bytes) {
        uint32_t captured = roce_load32(record + RECORD_CAPTURED_LENGTH, big_endian);
        uint32_t wire = roce_load32(record + RECORD_WIRE_LENGTH, big_endian);
        int64_t seconds = roce_load32(record + RECORD_SECONDS, big_endian);
        int64_t fraction = roce_load32(record + RECORD_FRACTION, big_endian);

        if (ROCE_UNLIKELY(captured > limit ||
                          captured > (size_t)(bounds.end - record) - header_bytes ||
                          (captured == 0 && false_record(record))))
            break;
        frames[count] = (struct roce_frame){
            .data = record + header_bytes,
            /* 32 bits of seconds end in 2106, which is before ROCE_TIME_MAX. */
            .time_ns = seconds * ROCE_NS_PER_SECOND + fraction * link.clock.ns_per_tick,
            .number = bounds.last_number + 1 + count,
            .captured_length = captured,
            .wire_length = ROCE_MAX(wire, captured),
            .link_type = link.link_type,
            .interface = link.interface,
        };
        count++;
        roce_prefetch_records(record, bounds.end);
        record += header_bytes + captured;
    }
    walk->at = record;
    return count;
}

static size_t walk(const struct roce_layout *layout, struct roce_walk *walk,
                   struct roce_frame *frames, size_t capacity)
{
    return layout->big_endian ? walk_in_order(layout, walk, frames, capacity, true)
                              : walk_in_order(layout, walk, frames, capacity, false);
}

/* A pcap record has no mark, so only the plausibility of its numbers tells it from packet data. */
static bool looks_like_records(const struct roce_layout *layout, const uint8_t *data, size_t size)
{
    const bool big_endian = layout->big_endian;
    int64_t first_seconds = 0;
    size_t count = 0;

    for (size_t at = 0; count < GUESS_RECORDS && at + layout->record_header_bytes <= size;
         count++) {
        int64_t seconds = roce_load32(data + at + RECORD_SECONDS, big_endian);
        int64_t fraction = roce_load32(data + at + RECORD_FRACTION, big_endian);
        uint32_t captured = roce_load32(data + at + RECORD_CAPTURED_LENGTH, big_endian);
        uint32_t wire = roce_load32(data + at + RECORD_WIRE_LENGTH, big_endian);

        if (count == 0)
            first_seconds = seconds;
        if (captured == 0 || captured > wire || wire > packet_limit(layout) ||
            fraction * layout->links[0].clock.ns_per_tick >= ROCE_NS_PER_SECOND ||
            llabs(seconds - first_seconds) > GUESS_SECONDS)
            return false;
        at += layout->record_header_bytes + captured;
    }
    return count > 1;
}

static const uint8_t *guess_record(const struct roce_layout *layout, const struct roce_walk *walk)
{
    const uint8_t *at = walk->at;

    while (at < walk->stop && !looks_like_records(layout, at, (size_t)(walk->end - at)))
        at++;
    return at;
}

/* Brings one whole, good record to hand, or ends the source. */
static bool need_record(struct roce_source *source)
{
    if (!roce_source_need(source, source->layout.record_header_bytes, "a packet"))
        return false;
    const uint8_t *record = source->input.at;
    uint32_t captured = roce_load32(record + RECORD_CAPTURED_LENGTH, source->layout.big_endian);
    const char *problem = false_record(record);

    if (problem)
        return roce_source_damaged(source, "%s", problem);
    if (captured > packet_limit(&source->layout))
        return roce_source_damaged(source,
                                   "a packet claims %" PRIu32 " bytes, and the limit is %" PRIu32,
                                   captured, packet_limit(&source->layout));
    return roce_source_need(source, source->layout.record_header_bytes + captured, "a packet");
}

static size_t read_frames(struct roce_source *source, struct roce_frame *frames, size_t capacity)
{
    size_t count = 0;

    while (count == 0 && roce_source_has_more(source) && need_record(source))
        count = roce_source_walk(source, frames, capacity);
    return count;
}

const struct roce_format roce_format_pcap = {"pcap",      recognises, start,
                                             read_frames, walk,       guess_record};
