#include <criterion/criterion.h>

#include "base/macros.h"
#include "report/ranking.h"

#define OFFERS 200

static uint64_t score_of(size_t index)
{
    return index * 7919 % 31;
}

static size_t place_of(size_t index)
{
    size_t place = 0;
    for (size_t other = 0; other < OFFERS; other++)
        place += score_of(other) > score_of(index) ||
                 (score_of(other) == score_of(index) && other < index);
    return place;
}

Test(ranking, keeps_the_best_in_order_with_ties_by_index)
{
    for (size_t limit = 0; limit <= OFFERS + 1; limit++) {
        struct roce_ranking ranking;
        cr_assert(roce_ranking_init(&ranking, limit));
        for (size_t index = 0; index < OFFERS; index++)
            roce_ranking_offer(&ranking, score_of(index), index);
        roce_ranking_sort(&ranking);

        size_t misplaced = 0;
        for (size_t place = 0; place < ranking.count; place++)
            misplaced += place_of(ranking.ranks[place].index) != place;
        cr_assert_eq(misplaced, 0);
        cr_assert_eq(ranking.count, ROCE_MIN(limit, OFFERS));
        cr_assert_eq(ranking.offered, OFFERS);
        roce_ranking_free(&ranking);
    }
}

Test(ranking, trouble_is_severity_then_time_lost_then_events)
{
    const struct roce_connection *worst_first[] = {
        &(struct roce_connection){.severity = ROCE_SEVERITY_ERROR},
        &(struct roce_connection){.severity = ROCE_SEVERITY_WARNING,
                                  .ends[1].time_ns[ROCE_TIME_RNR] = ROCE_TIME_MAX},
        &(struct roce_connection){.severity = ROCE_SEVERITY_WARNING,
                                  .ends[0].time_ns[ROCE_TIME_RECOVERING] = 1000},
        &(struct roce_connection){.severity = ROCE_SEVERITY_WARNING,
                                  .ends[0].counters.retransmitted_packets = UINT32_MAX},
        &(struct roce_connection){.severity = ROCE_SEVERITY_WARNING},
        &(struct roce_connection){.severity = ROCE_SEVERITY_INFO, .ends[0].counters.cnp = 9},
    };
    uint64_t previous = UINT64_MAX;
    for (size_t i = 0; i < ROCE_COUNT(worst_first); i++) {
        uint64_t score = roce_order_score(&roce_order_trouble, worst_first[i]);
        cr_assert_lt(score, previous, "connection %zu", i);
        previous = score;
    }
    cr_assert_eq(previous, 0);
}
