/*
 * Hosts, QPs and ends as the report writes them, for columns and filters. Like Wireshark's ip.addr,
 * they are not drawn.
 */
#include "ends.h"
#include "registry.h"
#include "trees.h"

enum side {
    SIDE_SOURCE,
    SIDE_DESTINATION,
    SIDE_EITHER,
    SIDE_COUNT
};

struct triple {
    const header_field_info *sides[SIDE_COUNT];
};

static struct triple hosts, qps, ends;

static struct triple register_triple(const char *name, const char *label, enum ftenum type)
{
    static const char *const suffixes[] = {".src", ".dst", ""};
    static const char *const prefixes[] = {"Source", "Destination", "Source or destination"};
    struct triple triple;

    for (enum side side = 0; side < SIDE_COUNT; side++)
        triple.sides[side] = proto_registrar_get_nth(
            registry_field(wmem_strconcat(wmem_epan_scope(), name, suffixes[side], NULL),
                           wmem_strconcat(wmem_epan_scope(), prefixes[side], " ", label, NULL),
                           type, type == FT_STRING ? BASE_NONE : BASE_DEC, NULL));
    return triple;
}

void end_tree_register(void)
{
    hosts = register_triple("roce.host", "host", FT_STRING);
    qps = register_triple("roce.qp", "QP, in decimal", FT_UINT24);
    ends = register_triple("roce.end", "end of the connection", FT_STRING);
}

/* By a filter, a colouring rule or a column. Adding them to every whole tree would slow it. */
static bool is_asked_for(const struct triple *triple)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (triple->sides[side]->ref_type != HF_REF_TYPE_NONE)
            return true;
    }
    return false;
}

static void add_name(proto_tree *tree, tvbuff_t *tvb, const struct triple *triple, enum side side,
                     const char *name)
{
    proto_item_set_hidden(proto_tree_add_string(tree, triple->sides[side]->id, tvb, 0, 0, name));
    proto_item_set_hidden(
        proto_tree_add_string(tree, triple->sides[SIDE_EITHER]->id, tvb, 0, 0, name));
}

static void add_qp(proto_tree *tree, tvbuff_t *tvb, enum side side, int64_t qpn)
{
    if (qpn < 0)
        return;
    proto_item_set_hidden(proto_tree_add_uint(tree, qps.sides[side]->id, tvb, 0, 0, (uint32_t)qpn));
    proto_item_set_hidden(
        proto_tree_add_uint(tree, qps.sides[SIDE_EITHER]->id, tvb, 0, 0, (uint32_t)qpn));
}

void end_tree_add(proto_tree *tree, const struct visit *visit)
{
    const struct roce_packet *packet = &visit->packet;
    const struct ends *both = is_asked_for(&ends) ? ends_of(visit->record) : NULL;
    tvbuff_t *tvb = visit->tvb;

    if (is_asked_for(&hosts) && visit_is_rdma(visit)) {
        add_name(tree, tvb, &hosts, SIDE_SOURCE, roce_address_text(&packet->source).text);
        add_name(tree, tvb, &hosts, SIDE_DESTINATION, roce_address_text(&packet->destination).text);
    }
    if (is_asked_for(&qps) && roce_has_header(packet, ROCE_HEADER_BTH)) {
        if (roce_has_value(packet, ROCE_VALUE_SOURCE_QP))
            add_qp(tree, tvb, SIDE_SOURCE, packet->source_qp);
        else if (visit->record)
            add_qp(tree, tvb, SIDE_SOURCE, ends_source_qp(visit->record));
        add_qp(tree, tvb, SIDE_DESTINATION, packet->dest_qp);
    }
    if (both) {
        unsigned sender = ends_sender(both, visit);

        add_name(tree, tvb, &ends, SIDE_SOURCE, both->at[sender].name);
        add_name(tree, tvb, &ends, SIDE_DESTINATION, both->at[!sender].name);
    }
}
