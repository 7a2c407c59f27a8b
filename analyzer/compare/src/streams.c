/* The tables of directions and streams. */
#include "state.h"

static uint64_t direction_key(const struct comparer *comparer, const struct roce_address *source,
                              const struct roce_address *destination)
{
    struct roce_address hosts[] = {*source, *destination};
    return XXH3_64bits_withSeed(hosts, sizeof hosts, comparer->options.hash_seed);
}

static bool add_direction(struct comparer *comparer, const struct roce_address *source,
                          const struct roce_address *destination)
{
    struct direction direction = {
        .view = {.source = *source, .destination = *destination, .upstream = ROCE_SIDE_UNKNOWN}};
    uint64_t key = direction_key(comparer, source, destination);
    uint32_t number = (uint32_t)comparer->directions.count;

    /* Traffic from a host to itself is its own reverse, and is there already. */
    return roce_array_add(&comparer->directions, &direction, sizeof direction) &&
           (index_find(&comparer->direction_index, key) != NOT_FOUND ||
            roce_index_add(&comparer->direction_index, key, number));
}

uint32_t roce_compare_direction(struct comparer *comparer, const struct roce_address *source,
                                const struct roce_address *destination)
{
    uint32_t number =
        index_find(&comparer->direction_index, direction_key(comparer, source, destination));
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
    return index_find(&comparer->stream_index, stream_key(comparer, name));
}

uint32_t roce_compare_stream(struct comparer *comparer, const struct stream_name *name)
{
    uint32_t number = roce_compare_find_stream(comparer, name);
    if (ROCE_LIKELY(number != NOT_FOUND))
        return number;

    struct stream stream = {
        .direction = roce_compare_direction(comparer, &name->source, &name->destination),
        .target = name->target,
        .peer = NOT_FOUND,
        .kind = (uint8_t)name->kind,
        .last_position = NO_POSITION,
        .acknowledged = NO_POSITION,
        .delivered = NO_POSITION,
        .at = {{.highest = NO_POSITION}, {.highest = NO_POSITION}},
    };
    number = (uint32_t)comparer->streams.count;
    bool added = stream.direction != NOT_FOUND &&
                 roce_array_add(&comparer->streams, &stream, sizeof stream) &&
                 roce_index_add(&comparer->stream_index, stream_key(comparer, name), number);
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
