#include "model/listing.h"

#include <stdlib.h>

#include "base/bytes.h"

/* A connection's place in a group. Under a host, the second address is zero. */
struct membership {
    struct roce_address addresses[2];
    const struct row *row;
};

bool query_is_same(const struct query *a, const struct query *b)
{
    return strcmp(a->filter, b->filter) == 0 && a->grouping == b->grouping && a->sort == b->sort &&
           a->ascending == b->ascending;
}

static void select_rows(struct listing *listing)
{
    const struct sample *sample = listing->sample;
    struct search search;

    search_parse(&search, listing->query.filter);
    for (const struct row *row = sample->rows; row < sample->rows + sample->row_count; row++)
        if (search_matches(&search, row))
            listing->rows[listing->count++].row = row;
    listing->matches = listing->count;
}

static int by_addresses(const void *left, const void *right)
{
    const struct membership *a = left;
    const struct membership *b = right;
    return memcmp(a->addresses, b->addresses, sizeof a->addresses);
}

static size_t list_memberships(const struct listing *listing, struct membership *members)
{
    size_t count = 0;

    for (size_t i = 0; i < listing->count; i++) {
        const struct row *row = listing->rows[i].row;
        int order = memcmp(&row->addresses[0], &row->addresses[1], sizeof *row->addresses);
        struct roce_address lower = row->addresses[order > 0];
        struct roce_address higher = row->addresses[order <= 0];

        if (listing->query.grouping == GROUP_PAIR) {
            members[count++] = (struct membership){{lower, higher}, row};
            continue;
        }
        members[count++] = (struct membership){{lower}, row};
        if (order != 0)
            members[count++] = (struct membership){{higher}, row};
    }
    qsort(members, count, sizeof *members, by_addresses);
    return count;
}

static bool starts_group(const struct membership *members, size_t index)
{
    return index == 0 || by_addresses(&members[index - 1], &members[index]) != 0;
}

static void merge_members(struct listing *listing, const struct membership *members, size_t count)
{
    listing->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!starts_group(members, i)) {
            row_merge(&listing->groups[listing->count - 1], members[i].row);
            continue;
        }
        struct row *group = &listing->groups[listing->count];
        *group = *members[i].row;
        group->flow = 0;
        memcpy(group->addresses, members[i].addresses, sizeof group->addresses);
        listing->rows[listing->count++].row = group;
    }
    for (size_t i = 0; !listing->sample->has_current_rates && i < listing->count; i++)
        row_average(&listing->groups[i]);
}

static bool group_rows(struct listing *listing)
{
    struct membership *members = calloc(2 * listing->count + 1, sizeof *members);
    if (!members)
        return false;

    size_t count = list_memberships(listing, members);
    size_t groups = 0;
    for (size_t i = 0; i < count; i++)
        groups += starts_group(members, i);
    listing->groups = calloc(groups + 1, sizeof *listing->groups);
    if (listing->groups)
        merge_members(listing, members, count);
    free(members);
    return listing->groups != NULL;
}

/* Lowest first. What is unknown comes last either way, and among equals the busiest is first. */
static void set_keys(struct listed_row *listed, const struct query *query)
{
    const struct row *row = listed->row;
    uint64_t flip = query->ascending ? 0 : UINT64_MAX;
    int64_t value = row->values[query->sort];

    if (query->sort == COLUMN_END_A || query->sort == COLUMN_END_B) {
        const uint8_t *address = row->addresses[query->sort - COLUMN_END_A].bytes;
        listed->keys[0] = roce_be64(address) ^ flip;
        listed->keys[1] = roce_be64(address + 8) ^ flip;
        listed->keys[2] = (uint64_t)value ^ flip;
    } else {
        listed->keys[0] = value < 0;
        listed->keys[1] = (uint64_t)value ^ flip;
        listed->keys[2] = ~(uint64_t)ROCE_MAX(row->values[COLUMN_RATE], 0);
    }
}

static int by_keys(const void *left, const void *right)
{
    const struct listed_row *a = left;
    const struct listed_row *b = right;

    for (size_t i = 0; i < ROCE_COUNT(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

struct listing *listing_build(struct sample *sample, const struct query *query)
{
    struct listing *listing = calloc(1, sizeof *listing);
    if (!listing)
        return NULL;
    listing->sample = sample_retain(sample);
    listing->query = *query;

    /* A connection can bring two hosts. */
    listing->rows = calloc(2 * sample->row_count + 1, sizeof *listing->rows);
    if (listing->rows)
        select_rows(listing);
    if (!listing->rows || (query->grouping != GROUP_NONE && !group_rows(listing))) {
        listing_free(listing);
        return NULL;
    }
    for (size_t i = 0; i < listing->count; i++)
        set_keys(&listing->rows[i], query);
    qsort(listing->rows, listing->count, sizeof *listing->rows, by_keys);
    return listing;
}

void listing_free(struct listing *listing)
{
    if (!listing)
        return;
    sample_release(listing->sample);
    free(listing->groups);
    free(listing->rows);
    free(listing);
}

bool listing_find(const struct listing *listing, const struct row *row, size_t *index)
{
    for (size_t i = 0; i < listing->count; i++) {
        if (row_is_same(listing->rows[i].row, row)) {
            *index = i;
            return true;
        }
    }
    return false;
}
