/*
 * Reads capture files and pipes, merged by time, in batches of frames.
 *
 *     while (roce_reader_read(reader, batch)) {
 *         apply(batch->changed_interfaces, batch->changed_interface_count);
 *         analyse(batch->frames, batch->count);
 *     }
 *
 * Calls that take the reader must not overlap, unless they say so. A batch stands alone, and stays
 * valid while others are filled.
 */
#ifndef ROCE_CAPTURE_READER_H
#define ROCE_CAPTURE_READER_H

#include "capture/batch.h"

#define ROCE_MAX_RECORD_BYTES (16 << 20)

/* One line that names the file and the cause. File names are in it as given, not escaped. */
struct roce_capture_error {
    char message[1024];
    /* Only roce_reader_open() sets this. */
    enum roce_refusal {
        ROCE_REFUSED_OTHERWISE,
        ROCE_REFUSED_AS_FOREIGN,
        ROCE_REFUSED_AS_EMPTY,
        ROCE_REFUSED_AS_DAMAGED,
    } refusal;
};

enum roce_source_state {
    ROCE_SOURCE_READING,
    ROCE_SOURCE_COMPLETE,
    ROCE_SOURCE_DAMAGED,  /* cut short or corrupt; every frame before that point was delivered */
    ROCE_SOURCE_UNUSABLE, /* the filter cannot apply to an interface met on the way; reading stops
                           */
};

struct roce_source_info {
    const char *name;        /* the path, or "standard input" */
    const char *format;      /* "pcap" or "pcapng"; NULL for an empty file among others */
    const char *compression; /* "gzip", "zstd", "lz4", or NULL */
    uint32_t snap_length;    /* the largest among its interfaces; 0 if none is stated */
    enum roce_source_state state;
    const char *problem; /* if damaged or unusable: one line with the file, offset and cause */
};

struct roce_reader;

/*
 * Opens every path ("-" is standard input) and reads its header. `filter` is a pcap-filter(7)
 * expression, or NULL. Returns NULL and fills `error` if a source or the filter is unusable.
 * Among other files, one that is empty or cut inside its header is no such failure.
 */
struct roce_reader *roce_reader_open(const char *const *paths, size_t count, const char *filter,
                                     struct roce_capture_error *error);
void roce_reader_close(struct roce_reader *reader);

/*
 * Refills `batch`, and returns false once nothing is left. On a pipe this waits only while it has
 * no frame to return, so a batch may be short anywhere.
 */
bool roce_reader_read(struct roce_reader *reader, struct roce_batch *batch);

/*
 * The same in three steps, for threads that each own a batch. Only the second must be done by one
 * at a time, and for a lone, uncompressed file it is short. The first is optional: `serial` is the
 * number of batches that will have been taken before this one, which must have been released.
 */
void roce_reader_preload(struct roce_reader *reader, struct roce_batch *batch, uint64_t serial);
bool roce_reader_take(struct roce_reader *reader, struct roce_batch *batch);
void roce_reader_complete(const struct roce_reader *reader, struct roce_batch *batch);

/*
 * For a lone, uncompressed file: passes over all but about its last `bytes`, and says whether it
 * did. Where the next record starts is a guess, so damage that is then met may not be the file's.
 */
bool roce_reader_skip_to_tail(struct roce_reader *reader, size_t bytes);

/* Brings pipes to their end, which frees a thread that waits on one. This call may overlap a read.
 */
void roce_reader_abandon_pipes(struct roce_reader *reader);

/* The worst state among the sources. Each source's `problem` has the message. */
enum roce_source_state roce_reader_state(const struct roce_reader *reader);

/* The results are valid until the next roce_reader_read() or roce_reader_close(). */
size_t roce_reader_source_count(const struct roce_reader *reader);
const struct roce_source_info *roce_reader_source(const struct roce_reader *reader, size_t index);
size_t roce_reader_interface_count(const struct roce_reader *reader);
const struct roce_interface *roce_reader_interface(const struct roce_reader *reader, size_t index);

#endif
