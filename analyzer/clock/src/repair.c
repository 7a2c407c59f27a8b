/* Deciding on a second reading. */
#include "sorter.h"
#include "state.h"

struct roce_repair {
    struct roce_clock_faults faults;
    struct offsets offsets;
    struct sorter *sorter;
};

/* What requests look like whose answers are far from them. */
static bool answers_go_astray(const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        enum roce_finding_kind kind = snapshot->findings[i].kind;

        if (kind == ROCE_FINDING_ONE_DIRECTION || kind == ROCE_FINDING_CAPTURE_GAP)
            return true;
    }
    return snapshot->totals.unpaired || snapshot->capture.over_limit[ROCE_LIMIT_REQUESTS];
}

/* The mender's witness has only the first frames, and a tap's halves may begin at different times.
 */
static void survey(const struct roce_repair_files *files, const struct roce_decode_options *decode,
                   struct offsets *offsets)
{
    struct witness witness = {0};
    struct reading reading;
    bool opened = reading_open(&reading, files, decode, NULL);

    while (opened && reading_next_batch(&reading)) {
        for (size_t i = 0; i < reading.batch->count; i++) {
            struct mark mark;

            if (witness_is_full(&witness))
                witness_thin(&witness);
            if (mark_frame(decode, &reading.batch->frames[i], &mark))
                witness_add(&witness, &mark);
        }
    }
    reading_close(&reading);
    offsets_destroy(offsets);
    offsets_find(&witness, offsets);
    witness_destroy(&witness);
}

struct roce_repair *roce_repair_plan(const struct roce_repair_files *files,
                                     struct roce_mender *mender,
                                     const struct roce_snapshot *snapshot)
{
    const struct roce_decode_options *decode = &mender->options.decode;
    struct roce_repair *repair = calloc(1, sizeof *repair);

    if (!repair)
        return NULL;
    struct roce_clock_faults *faults = &repair->faults;
    struct offsets *offsets = &repair->offsets;

    *faults = mender->faults;
    offsets_find(&mender->witness, offsets);
    /* An offset is found from the first frames, and measured on all. */
    if (offsets->largest_ns || (!offsets->has_evidence && answers_go_astray(snapshot) &&
                                witness_saw_both_directions(&mender->witness)))
        survey(files, decode, offsets);
    if (offsets->largest_ns)
        blame_offset(faults, offsets);
    faults->of[ROCE_CLOCK_OFFSET].facts.mended = faults->of[ROCE_CLOCK_ORDER].facts.mended = true;
    if (offsets->largest_ns || faults->of[ROCE_CLOCK_ORDER].count)
        repair->sorter = sorter_new(files, decode, offsets);
    if (repair->sorter)
        return repair;
    roce_repair_free(repair);
    return NULL;
}

void roce_repair_free(struct roce_repair *repair)
{
    if (!repair)
        return;
    sorter_free(repair->sorter);
    offsets_destroy(&repair->offsets);
    free(repair);
}

struct roce_pipeline_source roce_repair_source(struct roce_repair *repair)
{
    return (struct roce_pipeline_source){.context = repair->sorter, .take = sorter_take};
}

const struct roce_clock_faults *roce_repair_faults(const struct roce_repair *repair)
{
    return &repair->faults;
}
