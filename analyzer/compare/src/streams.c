/* The tables of directions and streams. */
#include "state.h"

static uint32_t direction_hash(const struct comparer *comparer, const struct roce_address *source,
                               const struct roce_address *destination)
{
    struct roce_address hosts[] = {*source, *destination};
    return (uint32_t)XXH3_64bits_withSeed(hosts, sizeof hosts, comparer->options.hash_seed);
}

static uint32_t find_direction(const struct comparer *comparer, const struct roce_address *source,
                               const struct roce_address *destination)
{
    struct table_cursor at = table_seek(direction_hash(comparer, source, destination));

    while (table_next(&comparer->direction_index, &at)) {
        const struct roce_direction *view = &direction_at(comparer, at.slot)->view;
        if (roce_address_equal(&view->source, source) &&
            roce_address_equal(&view->destination, destination))
            return at.slot;
    }
    return NOT_FOUND;
}

static bool add_direction(struct comparer *comparer, const struct roce_address *source,
                          const struct roce_address *destination)
{
    struct direction direction = {
        .view = {.source = *source, .destination = *destination, .upstream = ROCE_SIDE_UNKNOWN}};
    uint32_t hash = direction_hash(comparer, source, destination);
    uint32_t number = (uint32_t)comparer->directions.count;

    /* Traffic from a host to itself is its own reverse, and is there already. */
    return roce_array_add(&comparer->directions, &direction, sizeof direction) &&
           (find_direction(comparer, source, destination) != NOT_FOUND ||
            table_insert(&comparer->direction_index, hash, number));
}

uint32_t roce_compare_direction(struct comparer *comparer, const struct roce_address *source,
                                const struct roce_address *destination)
{
    uint32_t number = find_direction(comparer, source, destination);
    if (number != NOT_FOUND || comparer->status != ROCE_COMPARE_DONE)
        return number;
    number = (uint32_t)comparer->directions.count;
    bool added = add_direction(comparer, source, destination) &&
                 add_direction(comparer, destination, source);
    return has_memory(comparer, added) ? number : NOT_FOUND;
}

static uint64_t stream_key(const struct comparer *comparer, const struct stream_name *name)
{
    return XXH3_64bits_withSeed(name, sizeof *name, comparer->options.hash_seed);
}

uint32_t roce_compare_find_stream(const struct comparer *comparer, const struct stream_name *name)
{
    uint64_t key = stream_key(comparer, name);

    for (struct table_cursor at = table_seek((uint32_t)key);
         table_next(&comparer->stream_index, &at);)
        if (stream_at(comparer, at.slot)->key == key)
            return at.slot;
    return NOT_FOUND;
}

uint32_t roce_compare_stream(struct comparer *comparer, const struct stream_name *name)
{
    uint32_t number = roce_compare_find_stream(comparer, name);
    if (ROCE_LIKELY(number != NOT_FOUND))
        return number;

    struct stream stream = {
        .key = stream_key(comparer, name),
        .direction = roce_compare_direction(comparer, &name->source, &name->destination),
        .target = name->target,
        .peer = NOT_FOUND,
        .kind = (uint8_t)name->kind,
        .last_position = NO_POSITION,
        .acknowledged = NO_POSITION,
        .delivered = NO_POSITION,
    };
    number = (uint32_t)comparer->streams.count;
    bool added = stream.direction != NOT_FOUND &&
                 roce_array_add(&comparer->streams, &stream, sizeof stream) &&
                 table_insert(&comparer->stream_index, (uint32_t)stream.key, number);
    return has_memory(comparer, added) ? number : NOT_FOUND;
}

void roce_compare_orient(struct comparer *comparer, uint32_t direction, enum roce_side upstream,
                         const char *by)
{
    struct roce_direction *forth = &direction_at(comparer, direction)->view;
    struct roce_direction *back = &direction_at(comparer, direction ^ 1)->view;

    if (upstream == ROCE_SIDE_UNKNOWN)
        return;
    forth->upstream = upstream;
    forth->upstream_by = by;
    if (back->upstream == ROCE_SIDE_UNKNOWN) {
        back->upstream = other_tap(upstream);
        back->upstream_by = "reverse";
    }
}

void roce_compare_note_lag(struct direction *direction, int64_t lag_ns)
{
    if (ROCE_UNLIKELY(!direction->has_lag)) {
        direction->has_lag = true;
        direction->recent_lag_ns = lag_ns;
        direction->least_prompt_lag_ns = direction->most_prompt_lag_ns = lag_ns;
    }
    direction->least_prompt_lag_ns = ROCE_MIN(direction->least_prompt_lag_ns, lag_ns);
    direction->most_prompt_lag_ns = ROCE_MAX(direction->most_prompt_lag_ns, lag_ns);
}
