/* Writes the scripts that script.h describes. */
#include "dissector/cm.h"
#include "dissector/iwarp.h"
#include "dissector/pause.h"
#include "seeds.h"

#define MESSAGE_BYTES 112 /* holds an NVMe command, or an RPC-over-RDMA header */

#define BYTE(value, index) (uint8_t)((value) >> 8 * (index))

void write_frame(FILE *file, const struct roce_frame *frame, uint32_t snap_length)
{
    uint32_t held = ROCE_MIN(frame->captured_length, snap_length);
    uint32_t cut = frame->wire_length - held;
    uint8_t link = 0;

    while (link < RAW_LINK_TYPES - 1 && raw_link_types[link] != frame->link_type)
        link++;
    WRITE_BYTES(file, link, BYTE(cut, 1), BYTE(cut, 0), BYTE(held, 1), BYTE(held, 0));
    fwrite(frame->data, 1, held, file);
}

static uint8_t time_code(struct retelling *retelling, int64_t time_ns)
{
    int64_t delay = retelling->now_ns ? time_ns - retelling->now_ns : 0;
    uint8_t code = 0;

    while (code < FIRST_LEAP - 1 && delay_of(code + 1) <= delay)
        code++;
    retelling->now_ns = time_ns;
    return code;
}

/* Takes the QPs of the two directions to pair in the order in which they appear. */
static uint8_t lane_of(struct retelling *retelling, const struct roce_packet *packet)
{
    if (!retelling->qp_counts[0])
        retelling->first_source = packet->source;

    bool back = !roce_address_equal(&packet->source, &retelling->first_source);
    size_t *count = &retelling->qp_counts[back];
    size_t index = 0;

    while (index < *count && retelling->qps[back][index] != packet->dest_qp)
        index++;
    if (index == *count && *count < ROCE_COUNT(retelling->qps[back]))
        retelling->qps[back][(*count)++] = packet->dest_qp;
    return (uint8_t)(2 * index + back);
}

static uint8_t quirk_of(const struct roce_packet *packet)
{
    if (packet->icrc_status == ROCE_CRC_BAD)
        return QUIRK_BAD_ICRC;
    if ((packet->traffic_class & 3) == 3)
        return QUIRK_CE;
    return packet->flags & ROCE_PACKET_ACK_REQUEST ? QUIRK_ACK_REQUEST : QUIRK_NONE;
}

static void start_lane(struct retelling *retelling, uint8_t lane, uint32_t psn)
{
    retelling->started[lane] = true;
    retelling->next_psn[lane] = psn;
    WRITE_BYTES(retelling->file, STEP_JUMP, 0, lane, BYTE(psn, 2), BYTE(psn, 1), BYTE(psn, 0), 0);
}

static void retell_cm(struct retelling *retelling, const struct roce_cm *cm, uint8_t time)
{
    bool back = cm->type == ROCE_CM_REP || cm->type == ROCE_CM_REJ || cm->type == ROCE_CM_DREP;

    retelling->cm_requests += cm->type == ROCE_CM_REQ;
    retelling->is_storage |= cm->port == NVME_PORT || cm->port == NFS_PORT;

    uint8_t lane = (uint8_t)((retelling->cm_requests - 1) % (LANES / 4) * 2 + back);

    if (cm->has_psn)
        start_lane(retelling, lane ^ 1, cm->starting_psn);
    WRITE_BYTES(retelling->file, STEP_CM, time, lane, (uint8_t)(cm->type - ROCE_CM_REQ), 1,
                0x1E | (cm->port != NFS_PORT), QUIRK_NONE);
}

static void retell_transport(struct retelling *retelling, const struct roce_packet *packet,
                             uint8_t time)
{
    uint16_t traits = roce_opcodes[packet->opcode].traits;
    uint8_t lane = lane_of(retelling, packet);
    uint32_t *next = retelling->next_psn;

    if ((traits & ROCE_OP_REQUEST) && !retelling->started[lane])
        start_lane(retelling, lane, packet->psn);
    if (retelling->is_storage && (traits & ROCE_OP_FIRST) && (traits & ROCE_OP_LAST) &&
        roce_opcodes[packet->opcode].verb == ROCE_VERB_SEND) {
        uint32_t given = ROCE_MIN(roce_captured_payload(packet), MESSAGE_BYTES);

        WRITE_BYTES(retelling->file, STEP_MESSAGE, time, lane,
                    (uint8_t)((packet->payload_length - given) / SCRIPT_SIZE_UNIT), (uint8_t)given);
        fwrite(packet->frame.data + packet->payload_offset, 1, given, retelling->file);
        next[lane]++;
        return;
    }

    uint32_t offset = packet->psn - (traits & ROCE_OP_RESPONSE ? next[lane ^ 1] - 1 : next[lane]);
    uint32_t size = (packet->payload_length + SCRIPT_SIZE_UNIT - 1) / SCRIPT_SIZE_UNIT;
    uint32_t length = (packet->dma_length + SCRIPT_MTU / 4 - 1) / (SCRIPT_MTU / 4);

    WRITE_BYTES(retelling->file, STEP_PACKET, time, lane, packet->opcode, BYTE(offset, 0),
                BYTE(size, 0), traits & ROCE_OP_AETH ? packet->syndrome : BYTE(length, 0),
                quirk_of(packet));
    if (traits & ROCE_OP_REQUEST)
        next[lane] = packet->psn + 1;
}

void retell(struct retelling *retelling, const struct roce_packet *packet)
{
    uint8_t time = time_code(retelling, packet->frame.time_ns);
    struct roce_pause pause;
    struct roce_cm cm;

    if (packet->kind == ROCE_KIND_PAUSE) {
        roce_pause_decode(packet, &pause);

        uint8_t priority = (uint8_t)__builtin_ctz(pause.enabled | 1U << ROCE_PRIORITY_ALL);

        WRITE_BYTES(retelling->file, STEP_PAUSE, time, 4, priority, BYTE(pause.quanta[priority], 1),
                    BYTE(pause.quanta[priority], 0));
    } else if (roce_cm_decode(packet, &cm)) {
        retell_cm(retelling, &cm, time);
    } else if (packet->kind == ROCE_KIND_TRANSPORT) {
        retell_transport(retelling, packet, time);
    }
}

void write_mpa_script(FILE *file, uint8_t setup_flags, uint16_t segment_size)
{
    enum {
        TIME = 40,
        SYN = 0x02,
        DATA_SIZE = 200
    };

    for (uint8_t stream = 0; stream < 2; stream++) {
        WRITE_BYTES(file, STEP_SEND, TIME, stream, SYN, 0, 0, 0);
        WRITE_BYTES(file, STEP_SETUP, 0, stream, setup_flags, 1, 0);
    }
    for (uint8_t stream = 0; stream < 2; stream++)
        WRITE_BYTES(file, STEP_SEND, TIME, stream, 0, 0, ROCE_MPA_SETUP_SIZE, 0);
    for (unsigned opcode = 0; opcode <= ROCE_RDMAP_ATOMIC_RESPONSE; opcode++) {
        uint8_t stream = opcode == ROCE_RDMAP_READ_RESPONSE || opcode == ROCE_RDMAP_ATOMIC_RESPONSE;
        uint8_t size = roce_rdmap_types[opcode].has_data ? DATA_SIZE : 0;

        WRITE_BYTES(file, STEP_FPDU, 0, stream, (uint8_t)opcode, 0, 0, size, 0);
        WRITE_BYTES(file, STEP_SEND, TIME, stream, 0, BYTE(segment_size, 1), BYTE(segment_size, 0),
                    0);
    }
}
