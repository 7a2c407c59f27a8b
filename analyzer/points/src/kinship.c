#include "kinship.h"

#include "base/macros.h"
#include "base/time.h"
#include "sketch.h"

/* An adapter's queues are stamped apart, so a file may begin just before the last one ends. */
#define STAMP_JITTER_NS (10 * ROCE_MILLISECOND)
/* Sources that ran side by side overlap by more than one part in so many. */
#define OVERLAP_RATIO 4
/* After a longer gap only a connection that goes on makes two files one. */
#define LONGEST_GAP_NS (60 * ROCE_SECOND)
/* A requester resends within this time or has given up, with any timeout that is in use. */
#define LONGEST_RESEND_NS (20 * ROCE_SECOND)
/* Positions further apart, of 2^32, belong to different runs of a flow. */
#define SAME_RUN (INT32_C(1) << 28)

/* How many of a's keys b has, as they are or with their direction turned. */
static uint32_t count_common(const struct roce_sketch *a, const struct roce_sketch *b, bool turned)
{
    uint32_t count = 0;

    FOR_EACH_ITEM(item, a)
    count += sketch_find(b, item->key ^ turned) != NULL;
    return count;
}

/* For the common paths: how many more look the same than do not. */
static int compare_looks(const struct roce_profile *a, const struct roce_profile *b)
{
    int balance = 0;

    FOR_EACH_ITEM(path, &a->paths)
    {
        const struct roce_sketch_item *same = sketch_find(&b->paths, path->key);

        if (same)
            balance += __builtin_popcountll(path->looks & same->looks) >= LOOK_BITS ? 1 : -1;
    }
    return balance;
}

bool roce_may_share_place(const struct roce_profile *a, const struct roce_profile *b)
{
    if (a->stations.count && b->stations.count && !count_common(&a->stations, &b->stations, false))
        return false;
    return compare_looks(a, b) >= 0;
}

/* How the flows of a later source go on from where an earlier one left them. */
struct sequel {
    unsigned ahead;
    unsigned level;
    unsigned back;
};

static struct sequel follow(const struct roce_sketch *earlier, const struct roce_sketch *later)
{
    struct sequel sequel = {0};

    FOR_EACH_ITEM(before, earlier)
    {
        const struct roce_sketch_item *after = sketch_find(later, before->key);

        if (!after)
            continue;
        const int32_t step = (int32_t)(after->first - before->last);
        const bool is_inside = after->first - before->first < before->last - before->first;

        sequel.ahead += step > 0 && step < SAME_RUN;
        sequel.level += step == 0;
        sequel.back += step < 0 && (step > -SAME_RUN || is_inside);
    }
    return sequel;
}

static int64_t shorter_span(const struct roce_profile *a, const struct roce_profile *b)
{
    return ROCE_MAX(ROCE_MIN(a->last_ns - a->first_ns, b->last_ns - b->first_ns), 0);
}

bool roce_continues(const struct roce_profile *earlier, const struct roce_profile *later)
{
    const int64_t gap_ns = later->first_ns - earlier->last_ns;

    if (gap_ns < -STAMP_JITTER_NS || !roce_may_share_place(earlier, later) ||
        (compare_looks(earlier, later) == 0 &&
         !count_common(&earlier->wires, &later->wires, false)))
        return false;

    const struct sequel steady = follow(&earlier->steady, &later->steady);
    const struct sequel resent = follow(&earlier->resent, &later->resent);
    const bool goes_on = resent.ahead > resent.back + resent.level;

    if (steady.back > steady.ahead)
        return false;
    if (steady.ahead > steady.back || goes_on)
        return true;
    if (steady.back || resent.back || resent.level)
        return gap_ns >= 0 && gap_ns <= LONGEST_RESEND_NS;
    return gap_ns <= LONGEST_GAP_NS && -gap_ns <= shorter_span(earlier, later) / OVERLAP_RATIO;
}

bool roce_may_be_halves(const struct roce_profile *a, const struct roce_profile *b)
{
    return !a->is_two_way && !b->is_two_way && !count_common(&a->paths, &b->paths, false) &&
           !count_common(&a->wires, &b->wires, false);
}

bool roce_mirror_each_other(const struct roce_profile *a, const struct roce_profile *b)
{
    if (a->wires.count && b->wires.count)
        return count_common(&a->wires, &b->wires, true) > 0;
    return count_common(&a->paths, &b->paths, true) > 0;
}

bool roce_answer_each_other(const struct roce_profile *a, const struct roce_profile *b)
{
    return a->paths.count == b->paths.count &&
           count_common(&a->paths, &b->paths, true) == a->paths.count;
}

bool roce_meet_at_station(const struct roce_profile *a, const struct roce_profile *b)
{
    return count_common(&a->stations, &b->stations, true) > 0;
}

bool roce_share_hosts(const struct roce_profile *a, const struct roce_profile *b)
{
    return count_common(&a->paths, &b->paths, false) || count_common(&a->paths, &b->paths, true);
}
