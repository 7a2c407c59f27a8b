/* Concluding the first reading, and deciding on a second. */
#include "sorter.h"
#include "state.h"

struct roce_timekeeper {
    struct roce_timekeeper_options options;
    struct mender *mender;
    struct roce_clock_faults faults;
    struct offsets offsets;
    size_t piles;          /* 0 unless a second reading is planned */
    struct sorter *sorter; /* once that has begun */
    bool has_told;         /* its engine of the faults */
    bool allows_offsets;
};

struct roce_timekeeper *roce_timekeeper_new(const struct roce_timekeeper_options *options)
{
    struct roce_timekeeper *keeper = calloc(1, sizeof *keeper);

    if (!keeper)
        return NULL;
    keeper->options = *options;
    keeper->options.decode.skip_crc = true;
    keeper->mender = mender_new(&keeper->options);
    if (keeper->mender)
        return keeper;
    free(keeper);
    return NULL;
}

void roce_timekeeper_free(struct roce_timekeeper *keeper)
{
    if (!keeper)
        return;
    sorter_free(keeper->sorter);
    mender_free(keeper->mender);
    offsets_destroy(&keeper->offsets);
    free(keeper);
}

static bool take_sorted(void *context, struct roce_batch *batch)
{
    struct roce_timekeeper *keeper = context;

    if (!keeper->has_told && keeper->options.on_faults)
        keeper->options.on_faults(keeper->options.context, &keeper->faults);
    keeper->has_told = true;
    return sorter_take(keeper->sorter, batch);
}

struct roce_pipeline_source roce_timekeeper_source(struct roce_timekeeper *keeper)
{
    if (keeper->sorter)
        return (struct roce_pipeline_source){.context = keeper, .take = take_sorted};
    return mender_source(keeper->mender);
}

void roce_timekeeper_allow_offsets(struct roce_timekeeper *keeper)
{
    keeper->allows_offsets = true;
}

static void weigh(struct roce_timekeeper *keeper, struct witness *witness)
{
    offsets_destroy(&keeper->offsets);
    if (!keeper->allows_offsets)
        offsets_find(witness, &keeper->offsets);
    keeper->faults = keeper->mender->faults;
    if (keeper->offsets.largest_ns)
        blame_offset(&keeper->faults, &keeper->offsets);
}

const struct roce_clock_faults *roce_timekeeper_conclude(struct roce_timekeeper *keeper)
{
    if (!keeper->piles)
        weigh(keeper, &keeper->mender->witness);
    return &keeper->faults;
}

/* What a capture looks like whose answers are all far from their requests. */
static bool answers_go_astray(const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        enum roce_finding_kind kind = snapshot->findings[i].kind;

        if (kind == ROCE_FINDING_ONE_DIRECTION || kind == ROCE_FINDING_CAPTURE_GAP)
            return true;
    }
    return snapshot->totals.unpaired > snapshot->totals.connections / 2 ||
           snapshot->capture.over_limit[ROCE_LIMIT_REQUESTS];
}

/* The mender has seen only the first frames, and a tap's halves may begin at different times. */
static void weigh_all_frames(struct roce_timekeeper *keeper)
{
    struct witness witness = {0};
    struct reading reading;
    bool opened = reading_open(&reading, &keeper->options, NULL);

    while (opened && reading_next_batch(&reading)) {
        for (size_t i = 0; i < reading.batch->count; i++) {
            struct mark mark;

            if (witness_is_full(&witness))
                witness_thin(&witness);
            if (mark_frame(&keeper->options.decode, &reading.batch->frames[i], &mark))
                witness_add(&witness, &mark);
        }
    }
    reading_close(&reading);
    if (opened)
        weigh(keeper, &witness);
    witness_destroy(&witness);
}

static bool can_read_again(const struct roce_timekeeper *keeper)
{
    for (size_t i = 0; i < roce_reader_source_count(keeper->options.reader); i++) {
        if (strcmp(keeper->options.paths[i], "-") == 0)
            return false;
    }
    return !keeper->mender->ahead.has_pipe &&
           roce_reader_state(keeper->options.reader) != ROCE_SOURCE_READING;
}

bool roce_timekeeper_plan(struct roce_timekeeper *keeper, const struct roce_snapshot *snapshot)
{
    const struct offsets *offsets = &keeper->offsets;
    struct roce_clock_fault *faults = keeper->faults.of;

    if (keeper->piles || !can_read_again(keeper))
        return false;
    if (offsets->largest_ns ||
        (!keeper->allows_offsets && offsets->answers < CLOCK_EVIDENCE &&
         answers_go_astray(snapshot) && witness_saw_both_directions(&keeper->mender->witness)))
        weigh_all_frames(keeper);
    if (offsets->largest_ns || faults[ROCE_CLOCK_ORDER].count)
        keeper->piles = count_piles(&keeper->options, offsets);
    faults[ROCE_CLOCK_OFFSET].facts.mended = faults[ROCE_CLOCK_ORDER].facts.mended = keeper->piles;
    return keeper->piles;
}

bool roce_timekeeper_rewind(struct roce_timekeeper *keeper)
{
    sorter_free(keeper->sorter);
    keeper->sorter = sorter_new(&keeper->options, &keeper->offsets, keeper->piles);
    keeper->has_told = false;
    return keeper->sorter != NULL;
}
