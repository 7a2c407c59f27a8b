/* What every batch goes through. A sound one is judged by its first and last few frames. */
#include <stdlib.h>

#include "state.h"

/* The first frames of an interface, and those after a long silence, go to the witness. */
#define WITNESSED_IN_A_ROW 2048

/* A leap at the start of a batch is judged by the last frames of the one before: one in so many. */
#define FRAMES_PER_MARK 128
#define TAIL_MARKS      8
/* So many of a healthy batch's last frames bring their interfaces' clocks up to date. */
#define TAIL_FRAMES 16

struct mender *mender_new(const struct roce_timekeeper_options *options)
{
    struct mender *mender = calloc(1, sizeof *mender);

    if (!mender)
        return NULL;
    mender->options = *options;
    mender->ahead.source = roce_files_source(options->reader);
    mender->ahead.is_prompt = options->is_prompt;
    mender->jitter_ns = STAMP_JITTER_NS;
    mender->least_move_ns = ROCE_ENDLESS_TICK;
    return mender;
}

void mender_free(struct mender *mender)
{
    if (!mender)
        return;
    lookahead_destroy(&mender->ahead);
    witness_destroy(&mender->witness);
    free(mender);
}

/* A leap ahead near the end may be a wild timestamp, which only the next batch would show. */
static bool is_smooth(const struct mender *mender, const struct roce_batch *batch,
                      struct roce_moves moves)
{
    const struct roce_frame *last = &batch->frames[batch->count - 1];
    int64_t before_ns = batch->count > STRAY_RUN ? last[-STRAY_RUN].time_ns : mender->last_ns;

    return mender->frames && !mender->has_shifts && moves.least_ns >= -mender->jitter_ns &&
           moves.most_ns <= STANDSTILL_NS && last->time_ns - before_ns <= QUEUE_DELAY_NS;
}

static void pass_smooth(struct mender *mender, const struct roce_batch *batch)
{
    for (size_t i = batch->count - ROCE_MIN(batch->count, TAIL_FRAMES); i < batch->count; i++) {
        struct interface_clock *clock = &mender->clocks[batch->frames[i].interface];

        mender->last_ns = clock->last_ns = batch->frames[i].time_ns;
        clock->seen = true;
    }
    mender->frames += batch->count;
}

static void show_witness(struct mender *mender, const struct roce_batch *batch)
{
    int64_t last_ns = mender->last_ns - mender->shift_ns;

    for (size_t i = 0; i < batch->count && mender->shown < WITNESS_MARKS; i++) {
        const struct roce_frame *frame = &batch->frames[i];
        uint16_t *in_a_row = &mender->witnessed[frame->interface];
        struct mark mark;

        if (frame->time_ns - last_ns > LATE_ON_TAP_NS)
            *in_a_row = 0;
        last_ns = frame->time_ns;
        if (*in_a_row == WITNESSED_IN_A_ROW)
            continue;
        ++*in_a_row;
        mender->shown++;
        if (mark_frame(&mender->options.decode, frame, &mark))
            witness_add(&mender->witness, &mark);
    }
}

static void remember_tail(struct mender *mender, const struct roce_batch *batch)
{
    size_t count = ROCE_MIN(1 + batch->count / FRAMES_PER_MARK, TAIL_MARKS);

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
static void follow_moves(struct mender *mender, const struct roce_batch *batch, int64_t last_ns)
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

static void judge_tick(struct mender *mender)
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
    faults->tick_ns = is_erratic ? ROCE_ENDLESS_TICK : is_coarse ? tick_ns : 0;
}

/* The engine has to stand still for this, so it hears only of the first fault of each kind. */
static void tell_news(struct mender *mender)
{
    const struct roce_clock_faults *faults = &mender->faults;
    bool is_news = faults->tick_ns != mender->told.tick_ns;

    for (unsigned kind = 0; kind < ROCE_CLOCK_FAULT_KINDS; kind++)
        is_news |= faults->of[kind].count && !mender->told.of[kind].count;
    if (!is_news || !mender->options.on_faults)
        return;
    mender->told = *faults;
    mender->options.on_faults(mender->options.context, faults);
}

static void complete(void *context, struct roce_batch *batch)
{
    roce_reader_complete(((struct mender *)context)->options.reader, batch);
}

static void pass_rough(struct mender *mender, struct roce_batch *batch)
{
    complete(mender, batch);

    struct roce_frame *frames = roce_batch_frames(batch);
    size_t kept = mender->options.only_watches ? batch->count : 0;

    for (size_t i = 0; i < kept; i++)
        mender->stamps_ns[i] = frames[i].time_ns;
    mend_times(mender, batch);
    for (size_t i = 0; i < kept; i++)
        frames[i].time_ns = mender->stamps_ns[i];
}

static bool take(void *context, struct roce_batch *batch)
{
    struct mender *mender = context;

    if (!lookahead_take(&mender->ahead, batch))
        return false;
    if (!batch->count)
        return true;

    const bool is_first = !mender->frames;
    const int64_t before_ns = mender->last_ns;
    const struct roce_moves moves = roce_batch_moves(batch, before_ns);
    const bool smooth = is_smooth(mender, batch, moves);

    if (!smooth || moves.most_ns > LATE_ON_TAP_NS ||
        mender->witnessed[batch->frames[batch->count - 1].interface] < WITNESSED_IN_A_ROW)
        show_witness(mender, batch);
    if (smooth)
        pass_smooth(mender, batch);
    else
        pass_rough(mender, batch);
    remember_tail(mender, batch);
    follow_moves(mender, batch, is_first ? batch->frames[0].time_ns : before_ns);
    judge_tick(mender);
    tell_news(mender);
    return true;
}

static void preload(void *context, struct roce_batch *batch, uint64_t serial)
{
    roce_reader_preload(((struct mender *)context)->options.reader, batch, serial);
}

static void abandon(void *context)
{
    roce_reader_abandon_pipes(((struct mender *)context)->options.reader);
}

struct roce_pipeline_source mender_source(struct mender *mender)
{
    return (struct roce_pipeline_source){mender, preload, take, complete, abandon, false};
}
