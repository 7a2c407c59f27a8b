/* Telling what a leap in time is, by the frames on both sides of it. */
#include <stdlib.h>

#include "state.h"

#define FARTHEST_VOTER 65536 /* frames */

/* One frame of a batch that is being mended. Those before it have their new times. */
struct place {
    struct mender *mender;
    struct roce_batch *batch;
    size_t index;
    size_t remembered; /* the frames before this one have had their chance to be in the ring */
    const struct roce_frame *frame;
    struct interface_clock *clock;
};

/* How the flows before a leap go on after it. */
struct vote {
    int64_t since_ns; /* a flow last seen before this would go on, whatever the leap was */
    unsigned onward;
    unsigned rewound;
    bool same_hosts;
};

/* A look at the frames from a place on. */
struct scan {
    int64_t until_ns;
    int64_t last_ns;
    size_t distance;
    bool ended;
};

/* The next frames of the same interface, by their times. */
struct followers {
    size_t count;
    int64_t times_ns[STRAY_RUN];
};

static const struct roce_frame *peek(const struct place *place, size_t distance)
{
    return lookahead_frame(&place->mender->ahead, place->batch, place->index + distance);
}

const struct mark *remember_frame(struct mender *mender, const struct roce_frame *frame)
{
    struct mark *mark = &mender->recent[mender->marked % NEARBY_FRAMES];

    if (!mark_frame(&mender->options.decode, frame, mark))
        return NULL;
    mender->marked++;
    return mark;
}

static void remember_up_to(struct place *place)
{
    size_t from = place->index - ROCE_MIN(place->index - place->remembered, NEARBY_FRAMES);

    for (; from < place->index; from++)
        remember_frame(place->mender, &place->batch->frames[from]);
    place->remembered = place->index;
}

static size_t recent_count(const struct mender *mender)
{
    return (size_t)ROCE_MIN(mender->marked, NEARBY_FRAMES);
}

/* Marks the next frames, until time leaps back again or reaches the scan's end. */
static size_t mark_ahead(const struct place *place, struct scan *scan, struct mark *marks)
{
    size_t count = 0;

    for (size_t i = 0; i < NEARBY_FRAMES && !scan->ended; i++) {
        const struct roce_frame *frame = peek(place, scan->distance++);

        scan->ended = !frame || frame->time_ns < scan->last_ns - place->mender->jitter_ns ||
                      frame->time_ns >= scan->until_ns;
        if (!scan->ended) {
            scan->last_ns = frame->time_ns;
            count += mark_frame(&place->mender->options.decode, frame, &marks[count]);
        }
    }
    return count;
}

/* The first marks after a leap may be resends, so each flow is judged by its furthest. */
static void vote_on_flow(const struct mender *mender, const struct mark *furthest,
                         struct vote *vote)
{
    bool known = false;
    bool past = true;

    for (const struct mark *old = mender->recent; old < mender->recent + recent_count(mender);
         old++) {
        vote->same_hosts |= old->hosts == furthest->hosts;
        known |= old->flow == furthest->flow && old->time_ns >= vote->since_ns;
        past &= old->flow != furthest->flow || mark_is_past(furthest, old);
    }
    vote->onward += known && past;
    vote->rewound += known && !past;
}

static void vote_on_next_frames(const struct place *place, struct scan *scan, struct vote *vote)
{
    struct mark marks[NEARBY_FRAMES];
    size_t count = mark_ahead(place, scan, marks);
    size_t flows = 0;

    for (size_t i = 0; i < count; i++) {
        size_t at = 0;

        while (at < flows && marks[at].flow != marks[i].flow)
            at++;
        if (at == flows || mark_is_past(&marks[i], &marks[at]))
            marks[at] = marks[i];
        flows += at == flows;
    }
    for (size_t i = 0; i < flows; i++)
        vote_on_flow(place->mender, &marks[i], vote);
}

/* Among thousands of connections, it takes a while before one from before the leap is back. */
static struct vote take_vote(struct place *place, int64_t since_ns, int64_t until_ns)
{
    struct scan scan = {.until_ns = until_ns, .last_ns = place->frame->time_ns};
    struct vote vote = {.since_ns = since_ns};

    remember_up_to(place);
    do
        vote_on_next_frames(place, &scan, &vote);
    while (!vote.onward && !vote.rewound && vote.same_hosts && !scan.ended &&
           scan.distance < FARTHEST_VOTER);
    return vote;
}

static bool has_role(const struct mark *marks, size_t count, const struct mark *like,
                     enum mark_role role)
{
    for (const struct mark *mark = marks; mark < marks + count; mark++) {
        if (mark->hosts == like->hosts && mark->subject == like->subject && mark->role == role &&
            (mark->direction == like->direction) == (role == like->role))
            return true;
    }
    return false;
}

/* Whether a request from just before the leap gets its first answer after it, with no resend. */
static bool answer_spans_leap(const struct mender *mender, const struct mark *after, size_t count)
{
    const struct mark *before = mender->recent;

    for (const struct mark *old = before; old < before + recent_count(mender); old++) {
        if (old->role == MARK_REQUEST && !old->is_tcp &&
            mender->last_ns - old->time_ns < QUEUE_DELAY_NS &&
            has_role(after, count, old, MARK_ANSWER) &&
            !has_role(after, count, old, MARK_REQUEST) &&
            !has_role(before, recent_count(mender), old, MARK_ANSWER))
            return true;
    }
    return false;
}

static bool work_spans_leap(struct place *place)
{
    const struct mender *mender = place->mender;
    struct mark after[NEARBY_FRAMES];
    const int64_t time_ns = place->frame->time_ns;
    size_t count = mark_ahead(
        place, &(struct scan){.until_ns = time_ns + QUEUE_DELAY_NS, .last_ns = time_ns}, after);

    remember_up_to(place);
    if (!count || !mender->marked)
        return false;
    const struct mark *last = &mender->recent[(mender->marked - 1) % NEARBY_FRAMES];
    bool message_goes_on = !after->opens && !after->is_tcp && after->flow == last->flow &&
                           after->role != MARK_ANSWER && after->role != MARK_NAK &&
                           mark_is_next(after, last) &&
                           mender->last_ns - last->time_ns < QUEUE_DELAY_NS;

    return message_goes_on || answer_spans_leap(mender, after, count);
}

static void note_fault(const struct place *place, enum roce_clock_fault_kind kind, int64_t time_ns,
                       int64_t size_ns)
{
    struct roce_clock_fault *fault = &place->mender->faults.of[kind];

    if (!fault->count++)
        *fault = (struct roce_clock_fault){
            1, place->frame->number, time_ns, {size_ns, kind != ROCE_CLOCK_ORDER}};
}

static struct followers followers_of(const struct place *place)
{
    struct followers followers = {0};
    const struct roce_frame *frame;

    for (size_t i = 1; followers.count < STRAY_RUN && i < NEARBY_FRAMES && (frame = peek(place, i));
         i++) {
        if (frame->interface == place->frame->interface)
            followers.times_ns[followers.count++] = frame->time_ns;
    }
    return followers;
}

static bool may_follow(int64_t earlier_ns, int64_t later_ns)
{
    return later_ns >= earlier_ns - QUEUE_DELAY_NS && later_ns - earlier_ns <= LONGEST_IDLE_NS;
}

/* An interface's first frame is wild if the next ones agree, and none of them can follow it. */
static bool first_is_stray(const struct place *place, int64_t *next_ns)
{
    struct followers next = followers_of(place);

    for (size_t i = 0; i < next.count; i++) {
        if (may_follow(place->frame->time_ns, next.times_ns[i]))
            return false;
    }
    *next_ns = next.times_ns[0];
    return next.count > 1 && may_follow(next.times_ns[0], next.times_ns[1]);
}

/* Any other is wild if time soon comes back to where it was, or if nothing can follow it. */
static bool is_stray(const struct place *place, int64_t *next_ns)
{
    const int64_t last_ns = place->clock->last_ns;
    const int64_t time_ns = place->frame->time_ns;
    const int64_t half_ns = llabs(time_ns - last_ns) / 2;
    struct followers next = followers_of(place);

    for (size_t i = 0; i < next.count; i++) {
        int64_t return_ns = llabs(next.times_ns[i] - (i ? next.times_ns[i - 1] : time_ns));

        *next_ns = next.times_ns[i];
        if (*next_ns >= last_ns - STAMP_JITTER_NS &&
            *next_ns - last_ns < (i ? half_ns / STRAY_RUN : half_ns) && return_ns > half_ns)
            return true;
    }
    *next_ns = last_ns;
    return !next.count && !may_follow(last_ns, time_ns);
}

/* A silence comes before a packet that opens a message, and after any other. */
static int64_t time_for_stray(const struct place *place, int64_t next_ns)
{
    const struct mender *mender = place->mender;
    int64_t earliest_ns = mender->frames ? mender->last_ns : next_ns;
    struct mark mark;

    if (!may_follow(earliest_ns, next_ns) || next_ns < earliest_ns)
        return earliest_ns;
    if (next_ns - earliest_ns < STAMP_JITTER_NS)
        return earliest_ns + (next_ns - earliest_ns) / 2 * !mender->faults.tick_ns;
    return mark_frame(&mender->options.decode, place->frame, &mark) && mark.opens ? next_ns
                                                                                  : earliest_ns;
}

/* Interfaces that share a clock must move by the same amount, or their frames would not mesh. */
static void close_step(const struct place *place, int64_t size_ns)
{
    struct mender *mender = place->mender;
    struct roce_clock_fault *steps = &mender->faults.of[ROCE_CLOCK_STEP];

    if (place->clock->steps == steps->count ||
        llabs(size_ns - mender->step_ns) > llabs(size_ns) / 2) {
        mender->step_ns = size_ns;
        note_fault(place, ROCE_CLOCK_STEP, mender->last_ns, size_ns);
    }
    place->clock->steps = steps->count;
    place->clock->shift_ns =
        ROCE_MAX(ROCE_MIN(place->clock->shift_ns - mender->step_ns, ROCE_TIME_MAX), -ROCE_TIME_MAX);
    mender->has_shifts = true;
}

static int64_t shifted(const struct place *place, int64_t time_ns)
{
    return ROCE_MIN(ROCE_MAX(time_ns + place->clock->shift_ns, 0), ROCE_TIME_MAX);
}

/* A capture that has been harmlessly late once will be so again, and each vote has its cost. */
static void excuse_jitter(struct mender *mender, int64_t leap_ns)
{
    mender->jitter_ns = ROCE_MAX(mender->jitter_ns, ROCE_MIN(-2 * leap_ns, QUEUE_DELAY_NS));
}

/* Interfaces that have no hosts in common may take turns in a file, and do no harm. */
static void on_leap_back(struct place *place, int64_t own_leap_ns, int64_t leap_ns)
{
    struct mender *mender = place->mender;
    const int64_t size_ns = ROCE_MIN(leap_ns, own_leap_ns);
    const bool is_own = own_leap_ns < -mender->jitter_ns;
    const bool is_large = size_ns < -QUEUE_DELAY_NS;
    const bool is_unset = place->frame->time_ns < LONGEST_IDLE_NS && -own_leap_ns > LONGEST_IDLE_NS;
    const struct vote vote = mender->faults.of[ROCE_CLOCK_ORDER].count > NEARBY_FRAMES
                                 ? (struct vote){.rewound = 1}
                                 : take_vote(place, shifted(place, place->frame->time_ns),
                                             place->frame->time_ns - size_ns);

    if (!is_large && vote.rewound <= vote.onward) {
        excuse_jitter(mender, size_ns);
    } else if (is_unset || (own_leap_ns < -QUEUE_DELAY_NS && !mender->is_appended && vote.onward &&
                            vote.onward >= vote.rewound)) {
        close_step(place, own_leap_ns);
    } else if (vote.rewound > vote.onward || is_own || vote.same_hosts) {
        note_fault(place, ROCE_CLOCK_ORDER, shifted(place, place->frame->time_ns), leap_ns);
        mender->is_appended |= is_own;
        mender->marked = 0;
    }
}

/* No silence is this long: the clock had never been set, or a connection outlives the leap. */
static bool is_surely_step(struct place *place, int64_t leap_ns)
{
    return leap_ns > LONGEST_IDLE_NS &&
           (place->clock->last_ns < LONGEST_IDLE_NS || take_vote(place, 0, ROCE_TIME_MAX).onward);
}

/*
 * A leap ahead is a silence, unless the packets show otherwise. One in the midst of work may still
 * be a link that stood still, so it is named and left open.
 */
static void on_leap_ahead(struct place *place, int64_t leap_ns)
{
    struct mender *mender = place->mender;
    struct roce_clock_fault *steps = &mender->faults.of[ROCE_CLOCK_STEP];
    const int64_t shift_ns = place->clock->shift_ns;

    if (leap_ns >= shift_ns && leap_ns - shift_ns < shift_ns / STRAY_RUN) {
        place->clock->shift_ns = 0; /* it was set back, and is now right again */
    } else if (is_surely_step(place, leap_ns) ||
               (place->clock->steps < steps->count && mender->step_ns > 0 &&
                leap_ns > mender->step_ns / 2)) {
        close_step(place, leap_ns);
    } else if (leap_ns > STANDSTILL_NS && work_spans_leap(place)) {
        note_fault(place, ROCE_CLOCK_STEP, mender->last_ns, leap_ns);
        place->clock->steps = steps->count;
        steps->facts = (struct roce_clock_facts){leap_ns, .mended = false};
    }
}

static int64_t mended_time(struct place *place)
{
    const struct mender *mender = place->mender;
    struct interface_clock *clock = place->clock;
    const int64_t time_ns = place->frame->time_ns;
    const int64_t own_leap_ns = clock->seen ? time_ns - clock->last_ns : 0;
    int64_t next_ns = 0;

    if (!clock->seen)
        *clock = (struct interface_clock){.shift_ns = mender->shift_ns,
                                          .steps = mender->faults.of[ROCE_CLOCK_STEP].count};
    if (clock->seen ? (own_leap_ns < -mender->jitter_ns || own_leap_ns > QUEUE_DELAY_NS) &&
                          is_stray(place, &next_ns)
                    : first_is_stray(place, &next_ns)) {
        if (clock->seen && llabs(own_leap_ns) <= QUEUE_DELAY_NS) {
            excuse_jitter(place->mender, own_leap_ns);
            return shifted(place, time_ns);
        }
        int64_t new_ns = time_for_stray(place, shifted(place, next_ns));

        note_fault(place, ROCE_CLOCK_STRAY, new_ns, time_ns - next_ns);
        return new_ns;
    }

    const int64_t leap_ns = mender->frames ? shifted(place, time_ns) - mender->last_ns : 0;

    if (ROCE_MIN(own_leap_ns, leap_ns) < -mender->jitter_ns)
        on_leap_back(place, own_leap_ns, leap_ns);
    else if (leap_ns > QUEUE_DELAY_NS && clock->seen)
        on_leap_ahead(place, leap_ns);
    clock->last_ns = time_ns;
    clock->seen = true;
    return shifted(place, time_ns);
}

void mend_times(struct mender *mender, struct roce_batch *batch)
{
    struct roce_frame *frames = roce_batch_frames(batch);
    struct place place = {.mender = mender, .batch = batch};

    for (; place.index < batch->count; place.index++) {
        place.frame = &frames[place.index];
        place.clock = &mender->clocks[place.frame->interface];
        mender->last_ns = frames[place.index].time_ns = mended_time(&place);
        mender->shift_ns = place.clock->shift_ns;
        mender->frames++;
    }
}
