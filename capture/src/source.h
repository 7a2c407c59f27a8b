/* One capture file or pipe, and what the parsers of the file formats share. */
#ifndef ROCE_CAPTURE_SOURCE_H
#define ROCE_CAPTURE_SOURCE_H

#include "base/bytes.h"
#include "input.h"
#include "interfaces.h"
#include "timestamp.h"

/* A batch ends after this much packet data, so that it is still in the cache when decoded. */
#define ROCE_BATCH_BYTES ((size_t)256 << 10)

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

struct roce_source;

struct roce_format {
    const char *name;
    bool (*recognises)(const uint8_t magic[ROCE_MAGIC_BYTES]);
    /* Reads the file's header. Returns false, with the source failed, if that is unusable. */
    bool (*start)(struct roce_source *source);
    /* As roce_source_read(). */
    size_t (*read)(struct roce_source *source, struct roce_frame *frames, size_t capacity);
};

extern const struct roce_format roce_format_pcap, roce_format_pcapng;

/* What a parser needs to turn an interface's records into frames. */
struct roce_link {
    struct roce_clock clock;
    uint32_t snap_length;
    uint16_t interface;
    uint16_t link_type;
};

struct roce_source {
    struct roce_input input;
    struct roce_source_info info;
    const struct roce_format *format;
    struct roce_interface_table *interfaces;
    uint32_t index;

    struct roce_link *links; /* of the current pcapng section; pcap has one */
    size_t link_count;
    bool big_endian;
    bool has_erf;
    uint32_t record_header_bytes; /* pcap only */
    uint64_t last_number;
    int64_t last_time_ns;

    char *name;
    struct roce_capture_error problem;
};

/* `index` and `interfaces` are set already. Close the source even if this fails. */
bool roce_source_open(struct roce_source *source, const char *path, size_t window_bytes);
void roce_source_close(struct roce_source *source);

/*
 * Returns at least one frame, or 0 once the source has ended. All of them lie in the input's
 * current chunk, and the call waits only until it has the first.
 */
size_t roce_source_read(struct roce_source *source, struct roce_frame *frames, size_t capacity);

/* Pages can vanish under frames that were handed out, even after the last one. */
void roce_source_check_mapping(struct roce_source *source);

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

/* What a file that is no capture looks like, as in "it looks like %s"; NULL if unknown. */
const char *roce_foreign_file_kind(const uint8_t *data, size_t size);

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

/*
 * Each record's place depends on the one before, and hardware prefetchers stop at page boundaries,
 * so a walk would wait for memory at every record. This keeps `*fetched` a page ahead of `offset`.
 */
static inline void roce_prefetch_ahead(const uint8_t *data, size_t size, size_t offset,
                                       size_t *fetched)
{
    for (size_t goal = ROCE_MIN(offset + 4096, size); *fetched < goal; *fetched += 64)
        __builtin_prefetch(data + *fetched);
}

#endif
