/* The findings that cite the frame, in the report's words, and their expert items. */
#include "findings.h"
#include "registry.h"
#include "report/wording.h"
#include "text_items.h"
#include "trees.h"

static struct {
    int finding, subtree;
    int id, cause, severity, detail, evidence, advice, counters, status;
    expert_field *experts[ROCE_FINDING_KIND_COUNT];
    expert_field *mild_experts[ROCE_FINDING_KIND_COUNT];
} ids;

/* An expert field has one severity, so a finding's mild cases need one of their own. */
static void register_experts(enum roce_finding_kind kind)
{
    const struct roce_finding_type *type = &roce_finding_types[kind];
    char *name = g_strjoin(".", "roce.expert.finding", type->id, type->cause, NULL);
    char *mild_name = g_strconcat(g_strdelimit(name, "-", '_'), ".mild", NULL);

    ids.experts[kind] =
        registry_expert(name, PI_PROTOCOL, type->severity, roce_finding_title(kind));
    if (type->severity > ROCE_SEVERITY_INFO)
        ids.mild_experts[kind] =
            registry_expert(mild_name, PI_PROTOCOL, ROCE_SEVERITY_INFO, roce_finding_title(kind));
    g_free(mild_name);
    g_free(name);
}

void finding_tree_register(void)
{
    ids.finding = registry_text("roce.finding", "Finding");
    ids.id = registry_text("roce.finding.id", "Id");
    ids.cause = registry_text("roce.finding.cause", "Cause");
    ids.severity = registry_severity("roce.finding.severity");
    ids.detail = registry_text("roce.finding.detail", "What happened");
    ids.evidence =
        registry_frame_link("roce.finding.evidence", "Evidence in frame", FT_FRAMENUM_NONE);
    ids.advice = registry_text("roce.finding.advice", "What to check");
    ids.counters = registry_text("roce.finding.counters", "Counters");
    ids.status = registry_text("roce.finding.status", "The application sees");
    ids.subtree = registry_subtree();
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        register_experts(kind);
}

static void add_evidence(proto_tree *tree, const struct visit *visit, const struct finding *finding)
{
    for (unsigned i = 0; i < ROCE_OCCURRENCE_FRAMES; i++) {
        uint32_t number = session_frame_number(finding->frames[i]);

        if (number && finding->frames[i] != visit->record->serial)
            generated(proto_tree_add_uint(tree, ids.evidence, visit->tvb, 0, 0, number));
    }
}

static void add_finding(proto_tree *tree, const struct visit *visit, const struct finding *finding)
{
    const struct roce_finding_type *type = &roce_finding_types[finding->kind];
    tvbuff_t *tvb = visit->tvb;
    proto_item *item = add_text(tree, tvb, ids.finding, finding->title);

    tree = proto_item_add_subtree(item, ids.subtree);
    if (finding->anchor == visit->record)
        expert_add_info_format(visit->pinfo, item,
                               finding->severity < type->severity ? ids.mild_experts[finding->kind]
                                                                  : ids.experts[finding->kind],
                               "%s", finding->title);
    add_prose(tree, tvb, ids.detail, finding->detail);
    add_evidence(tree, visit, finding);
    add_prose(tree, tvb, ids.advice, finding->advice);
    add_prose(tree, tvb, ids.counters, roce_finding_counters(finding->kind));
    add_text(tree, tvb, ids.status, type->status_name);
    add_text(tree, tvb, ids.id, type->id);
    add_text(tree, tvb, ids.cause, type->cause);
    generated(proto_tree_add_uint(tree, ids.severity, tvb, 0, 0, finding->severity));
}

void finding_tree_add(proto_tree *tree, const struct visit *visit)
{
    FOR_EACH_FINDING(entry, visit->record)
        add_finding(tree, visit, wmem_list_frame_data(entry));
}
