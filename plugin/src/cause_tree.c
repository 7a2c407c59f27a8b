/* The causes that begin in the frame, in the report's words, and their expert items. */
#include "causes.h"
#include "registry.h"
#include "text_items.h"
#include "trees.h"

static struct {
    int cause, subtree;
    int id, severity, host, summary, cost, advice, explains, connection, source_port;
    expert_field *experts[ROCE_SEVERITY_ERROR + 1];
} ids;

void cause_tree_register(void)
{
    ids.cause = registry_text("roce.cause", "Cause");
    ids.id = registry_text("roce.cause.id", "Id");
    ids.severity = registry_severity("roce.cause.severity");
    ids.host = registry_text("roce.cause.host", "Host to look at");
    ids.summary = registry_text("roce.cause.summary", "What is wrong");
    ids.cost = registry_text("roce.cause.cost", "What it cost");
    ids.advice = registry_text("roce.cause.advice", "What to do");
    ids.explains = registry_text("roce.cause.explains", "Explains");
    ids.connection = registry_field("roce.cause.connection", "Connection", FT_UINT32, BASE_DEC,
                                    "One of those that suffered most");
    ids.source_port = registry_field("roce.cause.source_port", "UDP source port", FT_UINT16,
                                     BASE_DEC, "Of the traffic that suffered most");
    ids.subtree = registry_subtree();
    for (unsigned severity = ROCE_SEVERITY_INFO; severity <= ROCE_SEVERITY_ERROR; severity++) {
        char *name = g_strconcat("roce.expert.cause.", roce_severity_name(severity), NULL);

        ids.experts[severity] = registry_expert(name, PI_PROTOCOL, severity, "Cause");
        g_free(name);
    }
}

static void add_facts(proto_tree *tree, tvbuff_t *tvb, const struct roce_cause *facts)
{
    add_text(tree, tvb, ids.id, roce_cause_id(facts));
    generated(proto_tree_add_uint(tree, ids.severity, tvb, 0, 0, facts->severity));
    if (facts->has_host)
        add_text(tree, tvb, ids.host, roce_address_text(&facts->host).text);
    if (facts->connection_total && facts->example.source_port >= 0)
        generated(proto_tree_add_uint(tree, ids.source_port, tvb, 0, 0,
                                      (uint32_t)facts->example.source_port));
    ROCE_FOR_EACH_KIND(kind, facts->explains) {
        const struct roce_finding_type *type = &roce_finding_types[kind];
        char *name = g_strjoin(":", type->id, type->cause, NULL);

        add_text(tree, tvb, ids.explains, name);
        g_free(name);
    }
    for (uint32_t i = 0; i < facts->connection_count; i++)
        generated(proto_tree_add_uint(tree, ids.connection, tvb, 0, 0, facts->connections[i]));
}

static void add_cause(proto_tree *tree, const struct visit *visit, const struct cause *cause)
{
    tvbuff_t *tvb = visit->tvb;
    proto_item *item = add_text(tree, tvb, ids.cause, cause->title);

    tree = proto_item_add_subtree(item, ids.subtree);
    expert_add_info_format(visit->pinfo, item, ids.experts[cause->facts.severity], "Cause: %s",
                           cause->title);
    add_prose(tree, tvb, ids.summary, cause->summary);
    add_text(tree, tvb, ids.cost, cause->cost);
    add_prose(tree, tvb, ids.advice, cause->advice);
    add_facts(tree, tvb, &cause->facts);
}

void cause_tree_add(proto_tree *tree, const struct visit *visit)
{
    for (const struct cause *cause = visit->record->causes; cause; cause = cause->next)
        add_cause(tree, visit, cause);
}
