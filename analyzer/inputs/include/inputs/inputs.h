/* What a capture says of itself, passed on to the engine and the reports. */
#ifndef ROCE_INPUTS_INPUTS_H
#define ROCE_INPUTS_INPUTS_H

#include "base/macros.h"
#include "capture/reader.h"
#include "engine/engine.h"
#include "report/report.h"

/* A file may state any number, but reports hold signed ones. */
static inline uint64_t roce_add_within_range(uint64_t sum, uint64_t more)
{
    return sum + ROCE_MIN(more, INT64_MAX - sum);
}

/* What each interface has dropped so far. All zeros to begin with. */
struct roce_drop_tally {
    uint64_t by_interface[ROCE_MAX_INTERFACES];
};

/* Tells the engine the speeds that came with a batch. Returns how many more frames were dropped. */
uint64_t roce_apply_interfaces(struct roce_engine *engine, const struct roce_batch *batch,
                               struct roce_drop_tally *tally);

/* The result points into `interface`. */
struct roce_input_interface roce_describe_interface(const struct roce_interface *interface);

/* Why one of the files is no capture at all, or NULL. */
const char *roce_unusable_source(const struct roce_reader *reader);

/*
 * Fills the files and interfaces of `inputs`, which point into the reader. The caller frees both
 * arrays, also when memory was short and the result is false.
 */
bool roce_describe_reader(const struct roce_reader *reader, struct roce_inputs *inputs);

#endif
