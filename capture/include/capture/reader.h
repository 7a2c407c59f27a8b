/*
 * Reads capture files and pipes, merged by time, in batches of frames.
 *
 *     while (roce_reader_read(reader, batch)) {
 *         apply(batch->changed_interfaces, batch->changed_interface_count);
 *         analyse(batch->frames, batch->count);
 *     }
 *
 * Calls that take the reader must not overlap. A batch stands alone, though: threads that each own
 * one need a lock around roce_reader_read() only.
 */
#ifndef ROCE_CAPTURE_READER_H
#define ROCE_CAPTURE_READER_H

#include "base/frame.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ROCE_BATCH_FRAMES        1024
#define ROCE_MAX_RECORD_BYTES    (16 << 20)
#define ROCE_INTERFACE_NAME_SIZE 64

/* One line that names the file and the cause. File names are in it as given, not escaped. */
struct roce_capture_error {
    char message[1024];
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
    const char *format;      /* "pcap" or "pcapng" */
    const char *compression; /* "gzip", "zstd", "lz4", or NULL */
    uint32_t snap_length;    /* the largest among its interfaces; 0 if none is stated */
    enum roce_source_state state;
    const char *problem; /* if damaged or unusable: one line with the file, offset and cause */
};

struct roce_interface {
    char name[ROCE_INTERFACE_NAME_SIZE]; /* bytes from the file, not escaped; may be empty */
    uint64_t bits_per_second;            /* 0 if unknown */
    uint64_t drops;                      /* packets that the capture has lost so far */
    uint32_t snap_length;                /* 0 if unlimited */
    uint32_t source;                     /* index among the reader's paths */
    uint16_t index;                      /* as in roce_frame.interface */
    uint16_t link_type;
    bool drops_known; /* the file states a count, even if that is zero */
};

/* Bytes of input as stored, so before decompression. */
struct roce_progress {
    uint64_t done;
    uint64_t total; /* 0 if unknown, as on a pipe */
};

/* All of this, the frames' bytes included, is valid until the same batch is refilled or freed. */
struct roce_batch {
    const struct roce_frame *frames;
    size_t
        count; /* up to ROCE_BATCH_FRAMES; 0 if all were filtered out, or only interfaces changed */
    /* The interfaces that are new, or whose drop count grew, since the previous batch. */
    const struct roce_interface *changed_interfaces;
    size_t changed_interface_count;
    struct roce_progress progress;
};

struct roce_reader;

/*
 * Opens every path ("-" is standard input) and reads its header. `filter` is a pcap-filter(7)
 * expression, or NULL. Returns NULL and fills `error` if a source or the filter is unusable.
 */
struct roce_reader *roce_reader_open(const char *const *paths, size_t count, const char *filter,
                                     struct roce_capture_error *error);
void roce_reader_close(struct roce_reader *reader);

/*
 * Refills `batch`, and returns false once nothing is left. On a pipe this waits only while it has
 * no frame to return, so a batch may be short anywhere.
 */
bool roce_reader_read(struct roce_reader *reader, struct roce_batch *batch);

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

/* Returns NULL if memory runs out. Free a batch before closing the reader that filled it. */
struct roce_batch *roce_batch_new(void);
void roce_batch_free(struct roce_batch *batch);

/*
 * Gives up the batch's frames. Refilling does so anyway; calling this first, outside the lock,
 * moves the page-table work for mapped files out of roce_reader_read().
 */
void roce_batch_release(struct roce_batch *batch);

/*
 * Touching a mapped file that another process has truncated raises SIGBUS. This installs a
 * process-wide handler under which such a file ends as damaged instead. Call it once, from main().
 */
void roce_reader_guard_mappings(void);

#endif
