/* The statistics tree: packets by opcode and by destination, flags, and findings. */
#include "dissect.h"
#include "dissector/iwarp.h"
#include "findings.h"
#include "flags.h"
#include "registry.h"
#include "report/wording.h"
#include "taps.h"

#include <epan/stats_tree.h>

enum branch {
    BRANCH_OPCODES,
    BRANCH_FPDUS,
    BRANCH_FLOWS,
    BRANCH_FLAGS,
    BRANCH_FINDINGS,
    BRANCH_PAUSES,
    BRANCH_COUNT,
};

static const char *const branches[BRANCH_COUNT] = {
    [BRANCH_OPCODES] = "Packets by opcode",
    [BRANCH_FPDUS] = "iWARP FPDUs by opcode",
    [BRANCH_FLOWS] = "Packets by destination QP or port",
    [BRANCH_FLAGS] = "Flagged packets",
    [BRANCH_FINDINGS] = "Findings",
    [BRANCH_PAUSES] = "Pause frames by sender",
};

static void start_tree(stats_tree *tree)
{
    for (unsigned branch = 0; branch < BRANCH_COUNT; branch++)
        stats_tree_create_node(tree, branches[branch], 0, STAT_DT_INT, true);
    stat_node_set_flags(tree, branches[BRANCH_FLOWS], 0, true, ST_FLG_DEF_NOEXPAND);
}

static int count_branch(stats_tree *tree, enum branch branch)
{
    return tick_stat_node(tree, branches[branch], 0, true);
}

static void count_leaf(stats_tree *tree, enum branch branch, const char *name)
{
    tick_stat_node(tree, name, count_branch(tree, branch), false);
}

static void count_flow(stats_tree *tree, const struct visit *visit, uint32_t destination)
{
    count_leaf(tree, BRANCH_FLOWS,
               wmem_strdup_printf(visit->pinfo->pool, "%s > %s/%u",
                                  roce_address_text(&visit->packet.source).text,
                                  roce_address_text(&visit->packet.destination).text, destination));
}

static void count_fpdus(stats_tree *tree, const struct roce_packet *packet)
{
    for (struct roce_segment_fpdu fpdu = {.end = 0}; roce_iwarp_next(packet, &fpdu);) {
        if (fpdu.has_header)
            count_leaf(tree, BRANCH_FPDUS, roce_rdmap_name(fpdu.header.opcode));
    }
}

static void count_packet(stats_tree *tree, const struct visit *visit)
{
    const struct roce_packet *packet = &visit->packet;

    if (packet->kind == ROCE_KIND_PAUSE) {
        count_leaf(tree, BRANCH_PAUSES, roce_mac_text(roce_source_mac(packet)).text);
    } else if (packet->kind == ROCE_KIND_TRANSPORT) {
        count_leaf(tree, BRANCH_OPCODES, roce_opcode_name(packet->opcode));
        count_flow(tree, visit, packet->dest_qp);
    } else if (roce_is_iwarp(packet)) {
        count_fpdus(tree, packet);
        count_flow(tree, visit, packet->dest_port);
    }
}

static void count_analysis(stats_tree *tree, const struct record *record)
{
    uint32_t flags = record->verdict.flags;
    int flagged = flags ? count_branch(tree, BRANCH_FLAGS) : 0;

    FOR_EACH_FLAG(bit, flags)
        tick_stat_node(tree, flag_words(bit).tag, flagged, false);
    FOR_EACH_FINDING(entry, record) {
        const struct finding *finding = wmem_list_frame_data(entry);

        if (finding->anchor == record)
            count_leaf(tree, BRANCH_FINDINGS, finding->title);
    }
}

static tap_packet_status count(stats_tree *tree, packet_info *pinfo G_GNUC_UNUSED,
                               epan_dissect_t *dissection G_GNUC_UNUSED, const void *data,
                               tap_flags_t flags G_GNUC_UNUSED)
{
    const struct visit *visit = data;

    if (visit->record)
        count_analysis(tree, visit->record);
    /* As in the report, a packet that was captured twice counts once. */
    if (!visit->record || !(visit->record->verdict.flags & ROCE_VERDICT_DUPLICATE))
        count_packet(tree, visit);
    return TAP_PACKET_REDRAW;
}

void statistics_register(void)
{
    stats_tree_register_plugin(dissect_tap_name(), registry_name("roce"), "RDMA Traffic", 0, count,
                               start_tree, NULL);
}
