/* Ordering connections, while holding only those that will be shown. */
#ifndef ROCE_REPORT_RANKING_H
#define ROCE_REPORT_RANKING_H

#include "engine/connection.h"

/* Highest score first; equal scores stay in the order of their indexes. */
struct roce_order {
    const char *name;
    uint64_t (*score)(const struct roce_connection *connection);
    const struct roce_metric *metric; /* instead of `score`: this, summed over both ends */
};

extern const struct roce_order roce_order_id;
extern const struct roce_order roce_order_bytes;
extern const struct roce_order roce_order_trouble; /* scores 0 for a connection without any */

/* Lists every order, the metrics last. False past the end. */
bool roce_order_at(size_t index, struct roce_order *order);
uint64_t roce_order_score(const struct roce_order *order, const struct roce_connection *connection);

/* The higher of the ends' 99th percentiles, of either kind, or ROCE_UNKNOWN. */
int64_t roce_connection_p99(const struct roce_connection *connection);

struct roce_rank {
    uint64_t score;
    size_t index; /* the caller's, such as a snapshot's */
};

struct roce_ranking {
    struct roce_rank *ranks; /* best first, once sorted */
    size_t count;
    size_t limit;
    size_t offered;
};

/* Keeps the best `limit` of what is offered. False if memory is short. */
bool roce_ranking_init(struct roce_ranking *ranking, size_t limit);
void roce_ranking_offer(struct roce_ranking *ranking, uint64_t score, size_t index);
void roce_ranking_sort(struct roce_ranking *ranking); /* after the last offer */
void roce_ranking_free(struct roce_ranking *ranking);

#endif
