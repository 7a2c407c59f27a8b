#include "model/flow_map.h"

#include "draw/wording.h"

/* Has no padding. */
struct half_key {
    struct roce_address source;
    struct roce_address destination;
    int32_t source_number; /* only where several senders may share a destination */
    int32_t destination_number;
};

struct half {
    struct half_key key;
    roce_flow flow;
};

static struct half_key key_of(const struct roce_connection *connection, size_t end)
{
    bool is_shared =
        connection->transport == ROCE_TRANSPORT_UD || connection->transport == ROCE_TRANSPORT_IWARP;

    return (struct half_key){connection->ends[end].address, connection->ends[!end].address,
                             is_shared ? end_number(connection, end) : 0,
                             end_number(connection, !end)};
}

static int by_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct half_key));
}

bool flow_map_fill(struct flow_map *map, const struct roce_snapshot *snapshot)
{
    struct roce_connection connection;

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        roce_snapshot_connection(snapshot, i, &connection);
        for (size_t end = 0; end < 2; end++) {
            struct half half = {key_of(&connection, end), connection.flows[end]};
            if (half.flow && !roce_array_add(&map->halves, &half, sizeof half))
                return false;
        }
    }
    roce_array_sort(&map->halves, sizeof(struct half), by_key);
    return true;
}

void flow_map_apply(const struct flow_map *map, struct roce_connection *connection)
{
    for (size_t end = 0; map->halves.count && end < 2; end++) {
        struct half_key key = key_of(connection, end);
        const struct half *half =
            bsearch(&key, map->halves.items, map->halves.count, sizeof *half, by_key);

        connection->flows[end] = half ? half->flow : 0;
    }
}
