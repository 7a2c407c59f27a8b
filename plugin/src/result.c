#include "result.h"

/* Wireshark does not tell a plugin the file's name. */
#define POINT_NAME "capture"

bool result_take(struct result *result, const struct roce_engine *engine, uint64_t link_speed)
{
    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);

    result->point =
        (struct roce_point){.name = POINT_NAME, .snapshot = snapshot, .speed = link_speed};
    result->fabric = snapshot ? roce_fabric_new(&result->point, 1) : NULL;
    if (!result->fabric)
        roce_snapshot_free(snapshot);
    return result->fabric != NULL;
}

void result_free(struct result *result)
{
    roce_fabric_free(result->fabric);
    roce_snapshot_free(result->point.snapshot);
}

struct roce_report result_report(const struct result *result, const struct roce_engine *engine,
                                 const struct preferences *preferences,
                                 const struct roce_selection *selection)
{
    return (struct roce_report){
        .scope = roce_scope_of(result->fabric->snapshot, selection),
        .fabric = result->fabric,
        .inputs = {.link_speed = preferences->link_speed,
                   .icrc_skipped = preferences->decode.skip_crc,
                   .strict = preferences->strict,
                   .out_of_memory = roce_engine_out_of_memory(engine)},
    };
}
