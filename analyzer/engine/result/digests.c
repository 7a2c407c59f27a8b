#include "result/digests.h"

#include "listing.h"
#include "store/hash.h"

static uint32_t hash_of(roce_flow flow, enum roce_finding_kind kind)
{
    return (uint32_t)hash_two(0, flow, kind);
}

static struct roce_digest *find(const struct digests *digests, roce_flow flow,
                                enum roce_finding_kind kind, uint32_t *slot)
{
    for (struct table_cursor at = table_seek(hash_of(flow, kind));
         digests->index.entries && table_next(&digests->index, &at);) {
        struct roce_digest *digest = slab_at(&digests->slab, *slot = at.slot);

        if (digest->worst.flow == flow && digest->worst.kind == kind)
            return digest;
    }
    return NULL;
}

void digests_add(struct digests *digests, const struct roce_digest *digest)
{
    const struct roce_occurrence *key = &digest->worst;
    uint32_t slot;
    struct roce_digest *sum = find(digests, key->flow, key->kind, &slot);

    digests->slab.object_size = sizeof *sum;
    if (!sum && (digests->index.entries || table_init(&digests->index))) {
        sum = slab_take(&digests->slab, &slot);
        sum =
            sum && table_insert(&digests->index, hash_of(key->flow, key->kind), slot) ? sum : NULL;
    }
    if (sum)
        roce_digest_add(sum, digest);
    digests->out_of_memory |= !sum;
}

void digests_retire(struct digests *digests, roce_flow flow, roce_finding_set kinds)
{
    ROCE_FOR_EACH_KIND(kind, kinds) {
        uint32_t slot;
        const struct roce_digest *found = flow ? find(digests, flow, kind, &slot) : NULL;

        if (!found)
            continue;
        struct roce_digest digest = *found;
        table_remove(&digests->index, hash_of(flow, kind), slot);
        slab_give(&digests->slab, slot);
        digest.worst.flow = 0;
        digests_add(digests, &digest);
    }
}

void digests_copy(struct digests *copy, const struct digests *digests)
{
    *copy = (struct digests){0};
    for (uint32_t slot = 0; slot < digests->slab.slots; slot++) {
        const struct roce_digest *digest = slab_at(&digests->slab, slot);

        if (digest->occurrences)
            digests_add(copy, digest);
    }
}

void digests_destroy(struct digests *digests)
{
    slab_destroy(&digests->slab);
    table_destroy(&digests->index);
}

static int by_connection(const void *left, const void *right)
{
    const struct roce_occurrence *a = &((const struct roce_digest *)left)->worst;
    const struct roce_occurrence *b = &((const struct roce_digest *)right)->worst;

    if (a->connection != b->connection)
        return ROCE_ORDER(a->connection, b->connection);
    return a->kind != b->kind ? ROCE_ORDER(a->kind, b->kind)
                              : ROCE_ORDER(a->frames[0], b->frames[0]);
}

bool digests_list(const struct digests *digests, const struct numbering *numbering,
                  roce_finding_set withheld, struct roce_snapshot *snapshot)
{
    snapshot->digests = allocate(digests->slab.used, sizeof *snapshot->digests);
    if (!snapshot->digests || digests->out_of_memory)
        return false;
    for (uint32_t slot = 0; slot < digests->slab.slots; slot++) {
        struct roce_digest digest = *(const struct roce_digest *)slab_at(&digests->slab, slot);

        digest.worst.connection = numbering_of_flow(numbering, digest.worst.flow);
        if (digest.occurrences && !roce_findings_have(withheld, digest.worst.kind))
            snapshot->digests[snapshot->digest_count++] = digest;
    }
    qsort(snapshot->digests, snapshot->digest_count, sizeof *snapshot->digests, by_connection);
    return true;
}
