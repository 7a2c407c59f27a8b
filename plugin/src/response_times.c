/* The service response time table: the engine's latency samples, by the request's verb. */
#include "dissect.h"
#include "frame.h"
#include "registry.h"
#include "taps.h"

#include <epan/srt_table.h>

static void start_table(struct register_srt *srt G_GNUC_UNUSED, GArray *tables)
{
    srt_stat_table *table =
        init_srt_table("RDMA", NULL, tables, ROCE_VERB_NONE + 1, "Verb", NULL, NULL);

    for (int verb = 0; verb < ROCE_VERB_COUNT; verb++)
        init_srt_table_row(table, verb, roce_verb_name(verb));
    init_srt_table_row(table, ROCE_VERB_NONE, "other");
}

static tap_packet_status add_sample(void *context, packet_info *pinfo,
                                    epan_dissect_t *dissection G_GNUC_UNUSED, const void *data,
                                    tap_flags_t flags G_GNUC_UNUSED)
{
    const struct record *record = ((const struct visit *)data)->record;
    const struct roce_verdict *verdict = record ? &record->verdict : NULL;

    if (!verdict || verdict->latency_ns < 0 ||
        (verdict->relation != ROCE_RELATION_ACKNOWLEDGES &&
         verdict->relation != ROCE_RELATION_ANSWERS))
        return TAP_PACKET_DONT_REDRAW;

    const struct record *request = session_record(verdict->related_frame);
    GArray *tables = ((srt_data_t *)context)->srt_array;
    nstime_t latency = nstime_from_ns(verdict->latency_ns);
    nstime_t asked;

    nstime_delta(&asked, &pinfo->abs_ts, &latency);
    add_srt_table_data(g_array_index(tables, srt_stat_table *, 0),
                       request ? request->verb : ROCE_VERB_NONE, &asked, pinfo);
    return TAP_PACKET_REDRAW;
}

void response_times_register(void)
{
    register_srt_table(proto_roce, dissect_tap_name(), 1, add_sample, start_table, NULL);
}
