/* The service response time table: the engine's latency samples, by the request's verb. */
#include "dissect.h"
#include "dissector/iwarp.h"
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

/* On iWARP, only READs and atomics are answered, and a READ may end in any segment. */
static enum roce_verb iwarp_verb(const struct roce_packet *response)
{
    for (struct roce_segment_fpdu fpdu = {.end = 0}; roce_iwarp_next(response, &fpdu);) {
        if (fpdu.has_header && fpdu.header.opcode == ROCE_RDMAP_ATOMIC_RESPONSE)
            return ROCE_VERB_ATOMIC;
    }
    return ROCE_VERB_READ;
}

static void add_sample(srt_stat_table *table, const struct visit *visit, const struct link *link)
{
    const struct record *request = session_record(link->serial);
    enum roce_verb verb = request ? request->verb : ROCE_VERB_NONE;
    nstime_t latency = nstime_from_ns(link->latency_ns);
    nstime_t asked;

    if (roce_is_iwarp(&visit->packet))
        verb = iwarp_verb(&visit->packet);
    nstime_delta(&asked, &visit->pinfo->abs_ts, &latency);
    add_srt_table_data(table, (int)verb, &asked, visit->pinfo);
}

static tap_packet_status add_samples(void *context, packet_info *pinfo G_GNUC_UNUSED,
                                     epan_dissect_t *dissection G_GNUC_UNUSED, const void *data,
                                     tap_flags_t flags G_GNUC_UNUSED)
{
    const struct visit *visit = data;
    GArray *tables = ((srt_data_t *)context)->srt_array;

    if (!visit->record || !visit->record->backward)
        return TAP_PACKET_DONT_REDRAW;
    for (const struct link *link = visit->record->backward; link; link = link->next) {
        if (link->latency_ns >= 0 && (link->relation == ROCE_RELATION_ACKNOWLEDGES ||
                                      link->relation == ROCE_RELATION_ANSWERS))
            add_sample(g_array_index(tables, srt_stat_table *, 0), visit, link);
    }
    return TAP_PACKET_REDRAW;
}

void response_times_register(void)
{
    register_srt_table(proto_roce, dissect_tap_name(), 1, add_samples, start_table, NULL);
}
