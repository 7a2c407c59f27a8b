/*
 * Two engines that are given the same packets in different ways, and must end in the same report.
 * One takes them singly, gives verdicts, may have subscribers and is asked for snapshots on the
 * way; the other takes batches, with another hash seed.
 */
#ifndef FUZZ_TWINS_H
#define FUZZ_TWINS_H

#include "fuzz.h"
#include "report/series.h"

#define TWINS_OPTION_BYTES 2
#define TWINS_BATCH        48

struct twins {
    struct roce_engine *single;
    struct roce_engine *batched;
    struct roce_series *series; /* or NULL */
    struct roce_decode_options decode;
    bool shows_packets;
    int64_t now_ns;
    uint64_t frames;
    uint64_t drops;
    struct roce_engine_batch *stages;
    size_t waiting;
    struct roce_packet batch[TWINS_BATCH];
    uint8_t *bytes[TWINS_BATCH];
};

/* Takes the options from the input. */
void twins_start(struct twins *twins, struct input *input);

/* Gives the frame its number, and the time `now_ns`. */
void twins_feed(struct twins *twins, struct roce_frame frame);

/* Takes a step's time. If the kind is an enum common_step, takes the rest too and returns true. */
bool twins_common_step(struct twins *twins, unsigned kind, struct input *input);

/* Checks the results, and frees everything. */
void twins_finish(struct twins *twins);

/* What must hold of any snapshot after this many frames. */
void check_snapshot(const struct roce_engine *engine, enum roce_snapshot_mode mode,
                    uint64_t frames);
void check_connection(const struct roce_connection *connection);
void check_occurrence(const struct roce_occurrence *occurrence, uint64_t frames);

#endif
