#include "dissector/dcbx.h"

#include "base/bytes.h"
#include "base/macros.h"
#include "lldp.h"

#define TLV_HEADER_SIZE  2
#define TLV_END          0
#define TLV_ORGANIZATION 127
#define OUI_AND_SUBTYPE  4
#define OUI_IEEE_802_1   0x0080C2
#define WILLING          0x80

static bool is_dcbx(const uint8_t *value, uint32_t size)
{
    static const uint8_t least_size[] = {
        [DCBX_ETS] = DCBX_ETS_SIZE,
        [DCBX_ETS_RECOMMENDATION] = DCBX_ETS_SIZE,
        [DCBX_PFC] = DCBX_PFC_SIZE,
        [DCBX_APPLICATIONS] = 1,
    };

    if (size < OUI_AND_SUBTYPE || roce_be24(value) != OUI_IEEE_802_1)
        return false;
    return value[3] >= DCBX_ETS && value[3] <= DCBX_APPLICATIONS &&
           size - OUI_AND_SUBTYPE >= least_size[value[3]];
}

static bool is_new(const struct dcbx_tlv *last, unsigned subtype)
{
    return subtype == DCBX_APPLICATIONS || !(last->seen >> subtype & 1);
}

bool roce_dcbx_next_tlv(const struct roce_packet *packet, struct dcbx_tlv *tlv)
{
    if (!roce_has_header(packet, ROCE_HEADER_LLDP))
        return false;

    const uint8_t *data = packet->frame.data;
    uint32_t at = tlv->offset ? tlv->offset + tlv->size : packet->offsets[ROCE_HEADER_LLDP];
    while (packet->captured_end - at >= TLV_HEADER_SIZE) {
        unsigned type = data[at] >> 1;
        uint32_t size = roce_be16(data + at) & 0x1FF;

        at += TLV_HEADER_SIZE;
        if (type == TLV_END || size > packet->captured_end - at)
            break;
        if (type == TLV_ORGANIZATION && is_dcbx(data + at, size) && is_new(tlv, data[at + 3])) {
            tlv->subtype = data[at + 3];
            tlv->offset = at + OUI_AND_SUBTYPE;
            tlv->size = size - OUI_AND_SUBTYPE;
            tlv->seen |= 1U << tlv->subtype;
            return true;
        }
        at += size;
    }
    return false;
}

static void read_ets(const uint8_t *value, struct roce_dcbx_ets *ets)
{
    uint32_t classes = roce_be32(value + 1);

    ets->present = true;
    for (unsigned priority = 0; priority < ROCE_PRIORITIES; priority++)
        ets->class_of_priority[priority] = classes >> (28 - 4 * priority) & 0x0F;
    memcpy(ets->percent_of_class, value + 5, ROCE_PRIORITIES);
    memcpy(ets->algorithm_of_class, value + 13, ROCE_PRIORITIES);
}

static void read_applications(const uint8_t *value, uint32_t size, struct roce_dcbx *dcbx)
{
    for (uint32_t at = 1; at + DCBX_APPLICATION_SIZE <= size; at += DCBX_APPLICATION_SIZE) {
        if (dcbx->application_count == ROCE_DCBX_MAX_APPLICATIONS)
            return;
        dcbx->applications[dcbx->application_count++] = (struct roce_dcbx_application){
            .priority = value[at] >> 5,
            .selector = value[at] & 7,
            .value = roce_be16(value + at + 1),
        };
    }
}

bool roce_dcbx_decode(const struct roce_packet *packet, struct roce_dcbx *dcbx)
{
    struct dcbx_tlv tlv = {0};
    bool found = false;

    memset(dcbx, 0, sizeof *dcbx);
    while (roce_dcbx_next_tlv(packet, &tlv)) {
        const uint8_t *value = packet->frame.data + tlv.offset;

        found = true;
        switch (tlv.subtype) {
        case DCBX_ETS:
            read_ets(value, &dcbx->ets);
            dcbx->ets.willing = value[0] & WILLING;
            break;
        case DCBX_ETS_RECOMMENDATION:
            read_ets(value, &dcbx->ets_recommendation);
            break;
        case DCBX_PFC:
            dcbx->has_pfc = true;
            dcbx->pfc_willing = value[0] & WILLING;
            dcbx->pfc_capability = value[0] & 0x0F;
            dcbx->pfc_enabled = value[1];
            break;
        case DCBX_APPLICATIONS:
            read_applications(value, tlv.size, dcbx);
            break;
        }
    }
    return found;
}
