/* What the engine said about the packet: its place, its flags and its links. */
#include "base/macros.h"
#include "ends.h"
#include "findings.h"
#include "flags.h"
#include "frame.h"
#include "registry.h"
#include "trees.h"

struct link_words {
    const char *name;
    const char *label;
    ft_framenum_type_t mark; /* what the packet list draws beside the other frame */
};

static const struct {
    struct link_words back;
    struct link_words forward;
    const char *time_name;
    const char *time_label;
} relations[] = {
    [ROCE_RELATION_ACKNOWLEDGES] = {{"acknowledges", "Acknowledges frame", FT_FRAMENUM_ACK},
                                    {"acknowledged_in", "Acknowledged in frame", FT_FRAMENUM_NONE},
                                    "ack_rtt",
                                    "Time since the packet that it acknowledges"},
    [ROCE_RELATION_ANSWERS] = {{"answers", "Answers frame", FT_FRAMENUM_REQUEST},
                               {"answered_in", "Answered in frame", FT_FRAMENUM_RESPONSE},
                               "read_rtt",
                               "Time since the request that it completes"},
    [ROCE_RELATION_RESENDS] = {{"resends", "Resends frame", FT_FRAMENUM_RETRANS_PREV},
                               {"resent_in", "Resent in frame", FT_FRAMENUM_RETRANS_NEXT},
                               NULL,
                               NULL},
    [ROCE_RELATION_REFUSES] = {{"refuses", "Refuses frame", FT_FRAMENUM_REQUEST},
                               {"refused_in", "Refused in frame", FT_FRAMENUM_RESPONSE},
                               NULL,
                               NULL},
    [ROCE_RELATION_NOTIFIES] = {{"notifies", "Notifies of the CE mark in frame", FT_FRAMENUM_NONE},
                                {"notified_in", "CNP in frame", FT_FRAMENUM_NONE},
                                "cnp_delay",
                                "Time since the CE mark"},
    [ROCE_RELATION_DUPLICATES] = {{"duplicates", "Duplicates frame", FT_FRAMENUM_NONE},
                                  {"duplicated_in", "Duplicated in frame", FT_FRAMENUM_NONE},
                                  NULL,
                                  NULL},
    [ROCE_RELATION_ACCEPTS] = {{"accepts", "Accepts frame", FT_FRAMENUM_REQUEST},
                               {"accepted_in", "Accepted in frame", FT_FRAMENUM_RESPONSE},
                               "setup_time",
                               "Time since the connect request"},
    [ROCE_RELATION_FILLS] = {{"fills", "Fills the buffer offered in frame", FT_FRAMENUM_REQUEST},
                             {"filled_in", "Filled in frame", FT_FRAMENUM_RESPONSE},
                             NULL,
                             NULL},
};

static struct {
    int analysis, analysis_subtree;
    int connection, source_qp, relative_psn, message, priority;
    int bytes_in_flight, pause_time;
    int trouble, trouble_subtree;
    struct {
        int back, forward, time; /* time is 0 for a relation without one */
    } relations[ROCE_COUNT(relations)];
    struct {
        int field;
        expert_field *judged;
        expert_field *pending; /* until the findings are known; or NULL */
    } flags[ROCE_VERDICT_FLAG_COUNT];
} ids;

static const char *joined(const char *first, const char *second)
{
    return wmem_strdup_printf(wmem_epan_scope(), "%s%s", first, second);
}

static int register_link(const struct link_words *words)
{
    return registry_frame_link(joined("roce.analysis.", words->name), words->label, words->mark);
}

static void register_relation(size_t relation)
{
    ids.relations[relation].back = register_link(&relations[relation].back);
    ids.relations[relation].forward = register_link(&relations[relation].forward);
    if (relations[relation].time_name)
        ids.relations[relation].time =
            registry_field(joined("roce.analysis.", relations[relation].time_name),
                           relations[relation].time_label, FT_RELATIVE_TIME, BASE_NONE, NULL);
}

static enum roce_severity least_severity(roce_finding_set kinds)
{
    enum roce_severity least = ROCE_SEVERITY_ERROR;

    ROCE_FOR_EACH_KIND(kind, kinds)
        least = MIN(least, roce_finding_types[kind].severity);
    return least;
}

/* A flag is a symptom, and only a note. The finding that explains it has the severity. */
static void register_flag(unsigned bit)
{
    struct flag_words words = flag_words(bit);
    const char *name = joined("roce.analysis.", roce_verdict_flag_name(bit));
    const char *expert = joined("roce.expert.", roce_verdict_flag_name(bit));

    ids.flags[bit].field = words.flag == ROCE_VERDICT_GAP
                               ? registry_field(name, "Missing before this packet", FT_UINT32,
                                                BASE_DEC, "PSNs, or on iWARP bytes")
                               : registry_field(name, words.label, FT_NONE, BASE_NONE, NULL);
    ids.flags[bit].judged =
        words.flag == ROCE_VERDICT_MALFORMED
            ? registry_expert(expert, PI_MALFORMED, ROCE_SEVERITY_ERROR, words.label)
            : registry_expert(expert, PI_SEQUENCE, ROCE_SEVERITY_INFO, words.label);
    if (words.foretells)
        ids.flags[bit].pending =
            registry_expert(joined(expert, ".pending"), PI_SEQUENCE,
                            least_severity(roce_finding_lookup(words.foretells)), words.label);
}

void analysis_tree_register(void)
{
    ids.connection = registry_field("roce.connection", "Connection", FT_UINT32, BASE_DEC,
                                    "The connection's number in the report");
    ids.source_qp = registry_field("roce.srcqp", "Source QP", FT_UINT24, BASE_HEX_DEC, NULL);
    ids.relative_psn = registry_field("roce.relative_psn", "Relative PSN", FT_UINT64, BASE_DEC,
                                      "From the requester's first PSN, without wrapping");
    ids.message = registry_field("roce.message", "Message", FT_UINT64, BASE_DEC,
                                 "Counted from 1 for each requester");
    ids.priority = registry_field("roce.priority", "Priority", FT_UINT8, BASE_DEC,
                                  "The priority whose pauses apply to this packet");
    ids.analysis = registry_field("roce.analysis", "Analysis", FT_NONE, BASE_NONE, NULL);
    ids.bytes_in_flight =
        registry_field("roce.analysis.bytes_in_flight", "Bytes in flight", FT_UINT64, BASE_DEC,
                       "Requested and not yet acknowledged, after this packet");
    ids.pause_time = registry_field("roce.analysis.pause_time", "Pause length", FT_RELATIVE_TIME,
                                    BASE_NONE, "The longest that the frame asks for");
    ids.trouble = registry_field("roce.analysis.flags", "Flags", FT_NONE, BASE_NONE,
                                 "Present if the packet shows any trouble");
    ids.analysis_subtree = registry_subtree();
    ids.trouble_subtree = registry_subtree();
    for (size_t relation = ROCE_RELATION_NONE + 1; relation < ROCE_COUNT(relations); relation++)
        register_relation(relation);
    for (unsigned bit = 0; bit < ROCE_VERDICT_FLAG_COUNT; bit++)
        register_flag(bit);
}

/* The next four leave out what is unknown. */
static void add_small(proto_tree *tree, tvbuff_t *tvb, int id, int64_t value)
{
    if (value >= 0)
        generated(proto_tree_add_uint(tree, id, tvb, 0, 0, (uint32_t)value));
}

static void add_large(proto_tree *tree, tvbuff_t *tvb, int id, int64_t value)
{
    if (value >= 0)
        generated(proto_tree_add_uint64(tree, id, tvb, 0, 0, (uint64_t)value));
}

static void add_time(proto_tree *tree, tvbuff_t *tvb, int id, int64_t ns)
{
    if (!id || ns < 0)
        return;

    nstime_t time = nstime_from_ns(ns);

    generated(proto_tree_add_time(tree, id, tvb, 0, 0, &time));
}

static void add_positive(proto_tree *tree, tvbuff_t *tvb, int id, uint32_t value)
{
    if (value)
        add_small(tree, tvb, id, value);
}

static void add_links(proto_tree *tree, tvbuff_t *tvb, const struct record *record)
{
    for (const struct link *link = record->backward; link; link = link->next) {
        add_positive(tree, tvb, ids.relations[link->relation].back,
                     session_frame_number(link->serial));
        add_time(tree, tvb, ids.relations[link->relation].time, link->latency_ns);
    }
    for (const struct link *link = record->forward; link; link = link->next)
        add_positive(tree, tvb, ids.relations[link->relation].forward,
                     session_frame_number(link->serial));
}

/* Where no ICRC has been good, the capture may have been rewritten, which is no fault. */
static expert_field *expert_for(const struct record *record, unsigned bit)
{
    bool in_doubt = 1U << bit == ROCE_VERDICT_BAD_ICRC && !record->after_good_icrc;

    if (!ids.flags[bit].pending || in_doubt || session_is_concluded() || findings_worst(record))
        return ids.flags[bit].judged;
    return ids.flags[bit].pending;
}

static void add_flags(proto_tree *tree, const struct visit *visit)
{
    const struct roce_verdict *verdict = &visit->record->verdict;

    if (verdict->flags & TROUBLE_FLAGS)
        tree = proto_item_add_subtree(
            generated(proto_tree_add_item(tree, ids.trouble, visit->tvb, 0, 0, ENC_NA)),
            ids.trouble_subtree);
    FOR_EACH_FLAG(bit, verdict->flags) {
        int id = ids.flags[bit].field;
        proto_item *item = 1U << bit == ROCE_VERDICT_GAP
                               ? proto_tree_add_uint(tree, id, visit->tvb, 0, 0, verdict->gap)
                               : proto_tree_add_item(tree, id, visit->tvb, 0, 0, ENC_NA);

        expert_add_info(visit->pinfo, generated(item), expert_for(visit->record, bit));
    }
}

static bool has_analysis(const struct record *record)
{
    const struct roce_verdict *verdict = &record->verdict;

    return verdict->flags || record->backward || record->forward || verdict->bytes_in_flight >= 0 ||
           verdict->pause_ns >= 0;
}

void analysis_tree_add(proto_tree *tree, const struct visit *visit)
{
    const struct record *record = visit->record;
    const struct roce_verdict *verdict = &record->verdict;
    tvbuff_t *tvb = visit->tvb;

    add_positive(tree, tvb, ids.connection, session_connection(record));
    add_small(tree, tvb, ids.source_qp, ends_source_qp(record));
    add_large(tree, tvb, ids.relative_psn, verdict->relative_psn);
    add_large(tree, tvb, ids.message, verdict->message);
    add_small(tree, tvb, ids.priority, verdict->priority);
    if (!has_analysis(record))
        return;
    tree = proto_item_add_subtree(
        generated(proto_tree_add_item(tree, ids.analysis, tvb, 0, 0, ENC_NA)),
        ids.analysis_subtree);
    add_links(tree, tvb, record);
    add_large(tree, tvb, ids.bytes_in_flight, verdict->bytes_in_flight);
    add_time(tree, tvb, ids.pause_time, verdict->pause_ns);
    add_flags(tree, visit);
}
