/* Where occurrences are gathered. All of one kind become one finding. */
#ifndef RESULT_FINDING_TABLE_H
#define RESULT_FINDING_TABLE_H

#include "core/step.h"
#include "store/top_k.h"

struct tally {
    struct roce_digest all;
    uint64_t connections;
    size_t early_count;
    struct roce_occurrence early[ROCE_FINDING_OCCURRENCES];
    uint64_t with_hosts; /* the part of the count that is in the next three */
    struct top_k sources;
    struct top_k destinations;
    struct top_k either;
};

/* All zeros is empty. */
struct finding_table {
    struct tally *tallies[ROCE_FINDING_KIND_COUNT]; /* NULL for a kind that has not occurred */
    bool out_of_memory;
};

void finding_table_add(struct finding_table *table, const struct roce_digest *digest,
                       bool first_on_connection);
void finding_table_copy(struct finding_table *copy, const struct finding_table *table);
void finding_table_destroy(struct finding_table *table);

/* All of the finding but its connections. */
void tally_conclude(const struct tally *tally, struct roce_finding *finding);

#endif
