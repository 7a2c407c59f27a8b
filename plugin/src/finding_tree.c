/* The findings that cite the frame, in the report's words, and their expert items. */
#include "findings.h"
#include "registry.h"
#include "report/wording.h"
#include "trees.h"

/* Wireshark neither wraps a line nor shows more than ITEM_LABEL_LENGTH bytes of it. */
#define LINE_WIDTH 100

static struct {
    int finding, subtree, prose_subtree;
    int id, cause, severity, detail, evidence, advice, counters, status;
    expert_field *experts[ROCE_FINDING_KIND_COUNT];
    expert_field *mild_experts[ROCE_FINDING_KIND_COUNT];
} ids;

static const value_string *severity_names(void)
{
    static value_string names[ROCE_SEVERITY_ERROR + 1];

    for (unsigned severity = ROCE_SEVERITY_INFO; severity <= ROCE_SEVERITY_ERROR; severity++)
        names[severity - ROCE_SEVERITY_INFO] =
            (value_string){severity, roce_severity_name(severity)};
    return names;
}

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

static int register_text(const char *name, const char *label)
{
    return registry_field(name, label, FT_STRING, BASE_NONE, NULL);
}

void finding_tree_register(void)
{
    ids.finding = register_text("roce.finding", "Finding");
    ids.id = register_text("roce.finding.id", "Id");
    ids.cause = register_text("roce.finding.cause", "Cause");
    ids.severity = registry_field_like(&(header_field_info){.abbrev = "roce.finding.severity",
                                                            .name = "Severity",
                                                            .type = FT_UINT8,
                                                            .display = BASE_DEC,
                                                            .strings = severity_names()});
    ids.detail = register_text("roce.finding.detail", "What happened");
    ids.evidence =
        registry_frame_link("roce.finding.evidence", "Evidence in frame", FT_FRAMENUM_NONE);
    ids.advice = register_text("roce.finding.advice", "What to check");
    ids.counters = register_text("roce.finding.counters", "Counters");
    ids.status = register_text("roce.finding.status", "The application sees");
    ids.subtree = registry_subtree();
    ids.prose_subtree = registry_subtree();
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        register_experts(kind);
}

static proto_item *add_text(proto_tree *tree, tvbuff_t *tvb, int id, const char *text)
{
    return text ? generated(proto_tree_add_string(tree, id, tvb, 0, 0, text)) : NULL;
}

static int line_length(const char *text)
{
    int length = (int)strlen(text);

    if (length <= LINE_WIDTH)
        return length;
    for (length = LINE_WIDTH; length > 0 && text[length] != ' ';)
        length--;
    return length ? length : LINE_WIDTH;
}

/* The field holds the whole text, and the lines under it are for reading. */
static void add_prose(proto_tree *tree, tvbuff_t *tvb, int id, const char *text)
{
    if (!text)
        return;

    proto_item *item =
        proto_tree_add_string_format(tree, id, tvb, 0, 0, text, "%s", proto_registrar_get_name(id));
    proto_tree *lines = proto_item_add_subtree(generated(item), ids.prose_subtree);

    while (*text) {
        int length = line_length(text);

        proto_tree_add_subtree_format(lines, tvb, 0, 0, ids.prose_subtree, NULL, "%.*s", length,
                                      text);
        text += length + (text[length] == ' ');
    }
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
    proto_item *item = add_text(tree, tvb, ids.finding, roce_finding_title(finding->kind));

    tree = proto_item_add_subtree(item, ids.subtree);
    if (finding->anchor == visit->record)
        expert_add_info(visit->pinfo, item,
                        finding->severity < type->severity ? ids.mild_experts[finding->kind]
                                                           : ids.experts[finding->kind]);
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
