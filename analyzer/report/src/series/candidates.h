/* Every connection that might get a graph, with what it has scored so far. */
#ifndef ROCE_REPORT_CANDIDATES_H
#define ROCE_REPORT_CANDIDATES_H

#include "series/trace.h"
#include "store/hash.h"
#include "store/slab.h"
#include "store/table.h"

#define TOP_K_SIZE 128
#define TRACES                                                                                     \
    ((size_t)(MERITS + 1) * TOP_K_SIZE) /* so that some are left when every top K is full */

/* What a connection can earn a trace by. Each has its top K. */
enum merit {
    MERIT_NAMED, /* among the first with a kind of trouble, which findings link to */
    MERIT_TROUBLE,
    MERIT_BYTES,
    MERITS,
};

/* A score of MERIT_TROUBLE has the worst severity above these bits, and counts mishaps in them. */
#define SEVERITY_SHIFT 60
#define COUNT_MASK     ((UINT64_C(1) << SEVERITY_SHIFT) - 1)

struct candidate {
    uint64_t scores[MERITS]; /* they only grow */
    roce_flow flows[2];
    struct trace *trace; /* or NULL */
    uint8_t tops;        /* a bit for each merit in whose top K it is */
    bool host_selected;
    bool qp_selected;
    uint32_t rejected_in; /* the last period in which its number was not selected */
};

struct top_k_list {
    uint64_t bar; /* no score up to this can enter */
    size_t count;
    struct candidate *members[TOP_K_SIZE];
};

/* Starts as zeros, and roce_candidates_init(). */
struct candidates {
    struct table by_flow;
    struct slab slab;
    bool out_of_memory;
    struct top_k_list tops[MERITS];
    size_t traces_used;
    size_t free_count;
    struct trace *free[TRACES];
    struct trace traces[TRACES];
};

bool roce_candidates_init(struct candidates *candidates);
void roce_candidates_destroy(struct candidates *candidates);

static inline uint32_t hash_of_flow(roce_flow flow)
{
    return (uint32_t)hash_two(0, flow, 0);
}

/* Which end sends is as good as random, so that is no branch. */
static inline bool candidate_has(const struct candidate *candidate, roce_flow flow)
{
    return candidate->flows[candidate->flows[1] == flow] == flow;
}

/* NULL if there is none. */
static inline struct candidate *candidate_of(const struct candidates *candidates, roce_flow flow,
                                             uint32_t *slot)
{
    for (struct table_cursor at = table_seek(hash_of_flow(flow));
         table_next(&candidates->by_flow, &at);) {
        struct candidate *candidate = slab_at(&candidates->slab, at.slot);

        *slot = at.slot;
        if (candidate_has(candidate, flow))
            return candidate;
    }
    return NULL;
}

/* The one candidate of both flows, of which `peer` may be 0. NULL if memory is short. */
struct candidate *roce_candidates_unite(struct candidates *candidates, roce_flow flow,
                                        roce_flow peer);
void roce_candidates_forget(struct candidates *candidates, roce_flow flow);

/* Whether the candidate may have earned a place that it does not have. */
static inline bool candidate_clears_bar(const struct candidates *candidates,
                                        const struct candidate *candidate)
{
    unsigned cleared = 0;

    for (unsigned merit = 0; merit < MERITS; merit++)
        cleared |= (unsigned)(candidate->scores[merit] > candidates->tops[merit].bar) << merit;
    return cleared & ~(unsigned)candidate->tops;
}

/* Enters it in each top K where it clearly beats the weakest. A member of any has a trace. */
void roce_candidates_challenge(struct candidates *candidates, struct candidate *candidate);

/* Does nothing if it has one, or none is left. */
void roce_candidates_give_trace(struct candidates *candidates, struct candidate *candidate);

#endif
