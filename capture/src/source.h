/* One capture file or pipe, and what the parsers of the file formats share. */
#ifndef ROCE_CAPTURE_SOURCE_H
#define ROCE_CAPTURE_SOURCE_H

#include "base/bytes.h"
#include "base/prefetch.h"
#include "input.h"
#include "interfaces.h"
#include "timestamp.h"

struct roce_source;

/* What a parser needs to turn an interface's records into frames. */
struct roce_link {
    struct roce_clock clock;
    uint32_t snap_length;
    uint16_t interface;
    uint16_t link_type;
    bool drops_known;
};

/* All that a walk over packet records depends on. */
struct roce_layout {
    uint64_t version;        /* grows with each change */
    struct roce_link *links; /* of the current pcapng section; pcap has one */
    size_t link_count;
    uint32_t record_header_bytes; /* pcap only */
    bool big_endian;
    bool has_erf;
};

/* Records may start from `at` to before `stop`, and must end by `end`. */
struct roce_walk {
    const uint8_t *at, *stop, *end;
    uint64_t last_number;
};

struct roce_format {
    const char *name;
    bool (*recognises)(const uint8_t magic[ROCE_MAGIC_BYTES]);
    /* Reads the file's header. Returns false, with the source failed, if that is unusable. */
    bool (*start)(struct roce_source *source);
    /* As roce_source_read(). */
    size_t (*read)(struct roce_source *source, struct roce_frame *frames, size_t capacity);

    /* Takes good, ordinary packet records, up to the first that is anything else. */
    size_t (*walk)(const struct roce_layout *layout, struct roce_walk *walk,
                   struct roce_frame *frames, size_t capacity);
    /* The first place that looks like the start of a packet record, or `stop`. */
    const uint8_t *(*guess_record)(const struct roce_layout *layout, const struct roce_walk *walk);
};

extern const struct roce_format roce_format_pcap, roce_format_pcapng;

struct roce_source {
    struct roce_input input;
    struct roce_source_info info;
    const struct roce_format *format;
    struct roce_interface_table *interfaces;
    uint32_t index;
    bool is_empty;
    bool is_foreign;

    struct roce_layout layout;
    uint64_t last_number;
    int64_t last_time_ns;

    char *name;
    struct roce_capture_error problem;
};

/* `index` and `interfaces` are set already. Close the source even if this fails. */
bool roce_source_open(struct roce_source *source, const char *path, size_t buffer_bytes);
void roce_source_close(struct roce_source *source);

/* Whether it has neither ended nor come to its input's `stop_offset`. */
static inline bool roce_source_has_more(const struct roce_source *source)
{
    return source->info.state == ROCE_SOURCE_READING &&
           roce_input_offset(&source->input) < source->input.stop_offset;
}

/*
 * Returns at least one frame, or 0 once it has no more. All of them lie in the input's current
 * chunk, and the call waits only until it has the first.
 */
size_t roce_source_read(struct roce_source *source, struct roce_frame *frames, size_t capacity);

/* The same, but it sets the stop itself, so that 0 means the end. */
size_t roce_source_read_on(struct roce_source *source, struct roce_frame *frames, size_t capacity);

/* As roce_reader_skip_to_tail(), for a plain file. */
bool roce_source_skip_to_tail(struct roce_source *source, size_t bytes);

/* Runs the format's walk over what is at hand. */
size_t roce_source_walk(struct roce_source *source, struct roce_frame *frames, size_t capacity);

/* Each of these ends the source and returns false. The first adds the place to the message. */
ROCE_PRINTF(2, 3) bool roce_source_damaged(struct roce_source *source, const char *format, ...);
ROCE_PRINTF(2, 3) bool roce_source_unusable(struct roce_source *source, const char *format, ...);

/*
 * Brings the first `bytes` bytes of the next record to hand. Otherwise ends the source: as complete
 * if nothing at all is left, else as cut short inside `what`.
 */
bool roce_source_need(struct roce_source *source, size_t bytes, const char *what);

/* Registers an interface and appends its link. Returns NULL, with the source failed, at a limit. */
struct roce_interface *roce_source_add_interface(struct roce_source *source, uint16_t link_type,
                                                 uint32_t snap_length, struct roce_clock clock);

/*
 * What follows "not a pcap or pcapng file": what it looks like, and what to do about it. `path` is
 * NULL for what cannot be opened again.
 */
void roce_describe_foreign_file(const uint8_t *data, size_t size, const char *path, char *text,
                                size_t text_size);

/*
 * Each record's place depends on the one before, so a walk waits for the L2 cache at every record
 * unless its bytes were asked for earlier. This keeps up with packets that are cut to their
 * headers.
 */
static inline void roce_prefetch_records(const uint8_t *record, const uint8_t *end)
{
    enum {
        LEAD = 1024,
        BYTES = 3 * ROCE_CACHE_LINE
    };

    if (end - record > LEAD + BYTES)
        roce_prefetch_range(record + LEAD, BYTES);
}

static inline uint16_t roce_load16(const uint8_t *from, bool big_endian)
{
    return big_endian ? roce_be16(from) : roce_le16(from);
}

static inline uint32_t roce_load32(const uint8_t *from, bool big_endian)
{
    return big_endian ? roce_be32(from) : roce_le32(from);
}

static inline uint64_t roce_load64(const uint8_t *from, bool big_endian)
{
    return big_endian ? roce_be64(from) : roce_le64(from);
}

#endif
