#include "echoes.h"

static int by_origin(const void *left, const void *right)
{
    const struct claim *a = left;
    const struct claim *b = right;

    if (a->flow != b->flow)
        return ROCE_ORDER(a->flow, b->flow);
    return a->point != b->point ? ROCE_ORDER(a->point, b->point) : ROCE_ORDER(a->kind, b->kind);
}

static struct claim claim_of(const struct roce_occurrence *it, uint32_t point, uint64_t count)
{
    return (struct claim){it->flow, point, it->kind, it->connection, count};
}

static const struct claim *find_upheld(const struct ruling *ruling, const struct claim *claim)
{
    return ruling->upheld.count ? bsearch(claim, ruling->upheld.items, ruling->upheld.count,
                                          sizeof *claim, by_origin)
                                : NULL;
}

bool roce_ruling_make(struct ruling *ruling, const struct roce_fabric *fabric)
{
    for (size_t i = 0; i < fabric->snapshot->digest_count; i++) {
        const struct roce_digest *it = &fabric->snapshot->digests[i];
        struct claim claim = claim_of(&it->worst, it->worst.point, it->count);

        roce_array_add(&ruling->upheld, &claim, sizeof claim);
    }
    roce_array_sort(&ruling->upheld, sizeof(struct claim), by_origin);
    for (uint32_t point = 0; point < fabric->point_count; point++) {
        const struct roce_snapshot *own = fabric->points[point].point->snapshot;

        for (size_t i = 0; i < own->digest_count; i++) {
            struct claim claim = claim_of(&own->digests[i].worst, point, own->digests[i].count);

            if (claim.connection && !find_upheld(ruling, &claim))
                roce_array_add(&ruling->echoes, &claim, sizeof claim);
        }
    }
    return !ruling->upheld.out_of_memory && !ruling->echoes.out_of_memory;
}

void roce_ruling_free(struct ruling *ruling)
{
    free(ruling->upheld.items);
    free(ruling->echoes.items);
}

bool roce_ruling_upholds(const struct ruling *ruling, struct roce_occurrence *occurrence)
{
    const struct claim claim = claim_of(occurrence, occurrence->point, 0);
    const struct claim *upheld = find_upheld(ruling, &claim);

    if (upheld)
        occurrence->connection = upheld->connection;
    return upheld != NULL;
}

void roce_echoes_remove(const struct past_echoes *past, struct roce_snapshot *snapshot)
{
    size_t kept = 0;

    for (size_t i = 0; i < snapshot->digest_count; i++) {
        struct roce_digest *it = &snapshot->digests[i];
        const uint64_t echoed = it->worst.flow ? 0 : past->counts[it->worst.kind];

        if (echoed && echoed >= it->count)
            continue;
        it->count -= echoed;
        snapshot->digests[kept++] = *it;
    }
    snapshot->digest_count = kept;
}
