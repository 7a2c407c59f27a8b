/* What every batch goes through. For a healthy one that is one look at each timestamp. */
#include <stdlib.h>

#include "offsets.h"
#include "state.h"

/* The first frames of an interface, and those after a long silence, go to the witness. */
#define WITNESSED_IN_A_ROW 2048

/* A leap at the start of a batch is judged by the last frames of the one before: one in so many. */
#define FRAMES_PER_MARK 128
/* So many of a healthy batch's last frames bring their interfaces' clocks up to date. */
#define TAIL_FRAMES 16

struct roce_mender *roce_mender_new(const struct roce_mender_options *options)
{
    struct roce_mender *mender = calloc(1, sizeof *mender);

    if (!mender)
        return NULL;
    mender->options = *options;
    mender->options.decode.skip_crc = true;
    mender->ahead.source = options->source;
    mender->ahead.never_waits = options->never_waits;
    mender->least_move_ns = ROCE_ENDLESS_TICK;
    return mender;
}

void roce_mender_free(struct roce_mender *mender)
{
    if (!mender)
        return;
    lookahead_destroy(&mender->ahead);
    witness_destroy(&mender->witness);
    free(mender);
}

/* A leap ahead at the very end may be a wild timestamp, which only the next batch would show. */
static bool is_smooth(const struct roce_mender *mender, const struct roce_batch *batch)
{
    const struct roce_frame *frames = batch->frames;
    int64_t last_ns = mender->last_ns;
    int64_t move_ns = 0;

    for (size_t i = 0; i < batch->count; i++) {
        move_ns = frames[i].time_ns - last_ns;
        last_ns = frames[i].time_ns;
        if (ROCE_UNLIKELY((uint64_t)(move_ns + STAMP_JITTER_NS) > LATE_ON_TAP_NS))
            return false;
    }
    return move_ns <= QUEUE_DELAY_NS;
}

static void pass_smooth(struct roce_mender *mender, const struct roce_batch *batch)
{
    for (size_t i = batch->count - ROCE_MIN(batch->count, TAIL_FRAMES); i < batch->count; i++) {
        struct interface_clock *clock = &mender->clocks[batch->frames[i].interface];

        mender->last_ns = clock->last_ns = batch->frames[i].time_ns;
        clock->seen = true;
    }
    mender->frames += batch->count;
}

static void show_witness(struct roce_mender *mender, const struct roce_batch *batch)
{
    int64_t last_ns = mender->last_ns - mender->shift_ns;

    for (size_t i = 0; i < batch->count && !witness_is_full(&mender->witness); i++) {
        const struct roce_frame *frame = &batch->frames[i];
        uint16_t *in_a_row = &mender->witnessed[frame->interface];
        struct mark mark;

        if (frame->time_ns - last_ns > LATE_ON_TAP_NS)
            *in_a_row = 0;
        last_ns = frame->time_ns;
        if (*in_a_row == WITNESSED_IN_A_ROW)
            continue;
        ++*in_a_row;
        if (mark_frame(&mender->options.decode, frame, &mark))
            witness_add(&mender->witness, &mark);
    }
}

static void remember_tail(struct roce_mender *mender, const struct roce_batch *batch)
{
    size_t count = 1 + batch->count / FRAMES_PER_MARK;

    for (size_t i = batch->count - ROCE_MIN(count, batch->count); i < batch->count; i++) {
        const struct mark *mark = remember_frame(mender, &batch->frames[i]);

        if (mark)
            witness_glimpse(&mender->witness, mark);
    }
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a;
}

/* Ends for good at the first small move, which a healthy capture makes within a few frames. */
static void follow_moves(struct roce_mender *mender, const struct roce_batch *batch,
                         int64_t last_ns)
{
    for (size_t i = 0; i < batch->count && mender->least_move_ns >= COARSE_TICK_NS; i++) {
        int64_t move_ns = llabs(batch->frames[i].time_ns - last_ns);

        last_ns = batch->frames[i].time_ns;
        mender->repeats += move_ns == 0;
        if (move_ns) {
            mender->least_move_ns = ROCE_MIN(mender->least_move_ns, move_ns);
            mender->common_move_ns = common_divisor(move_ns, mender->common_move_ns);
        }
    }
}

static void judge_tick(struct roce_mender *mender)
{
    struct roce_clock_faults *faults = &mender->faults;
    uint64_t strays = faults->of[ROCE_CLOCK_STRAY].count;
    uint64_t repeats = mender->repeats - ROCE_MIN(strays, mender->repeats);
    bool is_coarse =
        mender->least_move_ns >= COARSE_TICK_NS && repeats > CLOCK_EVIDENCE &&
        (repeats * REPEAT_RATIO > mender->frames || mender->common_move_ns >= MILLISECONDS);
    bool is_erratic = strays > STRAY_RUN && strays * STRAY_RATIO > mender->frames;
    int64_t tick_ns =
        mender->common_move_ns >= COARSE_TICK_NS ? mender->common_move_ns : mender->least_move_ns;

    faults->of[ROCE_CLOCK_STRAY].facts.mended = !is_erratic;
    faults->of[ROCE_CLOCK_COARSE] =
        (struct roce_clock_fault){.count = is_coarse, .facts.size_ns = tick_ns};
    tick_ns = is_erratic ? ROCE_ENDLESS_TICK : is_coarse ? tick_ns : 0;
    if (tick_ns == faults->tick_ns)
        return;
    faults->tick_ns = tick_ns;
    if (mender->options.on_tick)
        mender->options.on_tick(mender->options.context, faults);
}

static void complete(void *context, struct roce_batch *batch)
{
    const struct roce_pipeline_source *source = &((struct roce_mender *)context)->options.source;

    if (source->complete)
        source->complete(source->context, batch);
}

static bool take(void *context, struct roce_batch *batch)
{
    struct roce_mender *mender = context;

    if (!lookahead_take(&mender->ahead, batch))
        return false;
    if (!batch->count)
        return true;

    const bool is_first = !mender->frames;
    const int64_t before_ns = mender->last_ns;
    const bool smooth = !is_first && !mender->has_shifts && is_smooth(mender, batch);

    if (!smooth ||
        mender->witnessed[batch->frames[batch->count - 1].interface] < WITNESSED_IN_A_ROW)
        show_witness(mender, batch);
    if (smooth) {
        pass_smooth(mender, batch);
    } else {
        complete(mender, batch);
        mend_times(mender, batch);
    }
    remember_tail(mender, batch);
    follow_moves(mender, batch, is_first ? batch->frames[0].time_ns : before_ns);
    judge_tick(mender);
    return true;
}

static void preload(void *context, struct roce_batch *batch, uint64_t serial)
{
    const struct roce_pipeline_source *source = &((struct roce_mender *)context)->options.source;

    if (source->preload)
        source->preload(source->context, batch, serial);
}

static void abandon(void *context)
{
    const struct roce_pipeline_source *source = &((struct roce_mender *)context)->options.source;

    if (source->abandon)
        source->abandon(source->context);
}

struct roce_pipeline_source roce_mender_source(struct roce_mender *mender)
{
    return (struct roce_pipeline_source){mender,   preload, take,
                                         complete, abandon, mender->options.source.is_paced};
}

struct roce_clock_faults roce_mender_faults(struct roce_mender *mender)
{
    struct roce_clock_faults faults = mender->faults;
    struct offsets offsets;

    offsets_find(&mender->witness, &offsets);
    if (offsets.largest_ns)
        blame_offset(&faults, &offsets);
    offsets_destroy(&offsets);
    return faults;
}
