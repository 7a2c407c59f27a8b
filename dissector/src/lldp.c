#include "lldp.h"

#include "base/bytes.h"

#define TLV_HEADER_SIZE  2
#define TLV_END          0
#define TLV_ORGANIZATION 127
#define OUI_AND_SUBTYPE  4
#define IEEE_ETS         0x0080C209 /* the first of four subtypes */
#define INTEL_CEE        0x001B2102
#define DIALECT_KINDS    4

const struct dcbx_shape roce_dcbx_shapes[DCBX_KINDS] = {
    [DCBX_ETS] = {21, 0},         [DCBX_ETS_RECOMMENDATION] = {21, 0}, [DCBX_PFC] = {2, 0},
    [DCBX_APPLICATIONS] = {1, 3}, [DCBX_CEE_CONTROL] = {10, 0},        [DCBX_CEE_GROUPS] = {17, 0},
    [DCBX_CEE_PFC] = {6, 0},      [DCBX_CEE_APPLICATIONS] = {4, 6},
};

/* `index` counts from the dialect's first kind. False if the TLV is to be passed over. */
static bool take(struct dcbx_tlv *tlv, enum dcbx_kind first, uint32_t index, uint32_t offset,
                 uint32_t size)
{
    if (index >= DIALECT_KINDS)
        return false;

    enum dcbx_kind kind = first + index;
    const struct dcbx_shape *shape = &roce_dcbx_shapes[kind];
    if (size < shape->fixed_size || (!shape->entry_size && (tlv->seen >> kind & 1)))
        return false;
    *tlv = (struct dcbx_tlv){kind, offset, size, tlv->seen | 1U << kind, tlv->cee_end};
    return true;
}

bool roce_dcbx_next_tlv(const struct roce_packet *packet, struct dcbx_tlv *tlv)
{
    if (!roce_has_header(packet, ROCE_HEADER_LLDP))
        return false;

    const uint8_t *data = packet->frame.data;
    uint32_t at = tlv->offset ? tlv->offset + tlv->size : packet->offsets[ROCE_HEADER_LLDP];
    while (packet->captured_end - at >= TLV_HEADER_SIZE) {
        bool in_cee = at < tlv->cee_end;
        unsigned type = data[at] >> 1;
        uint32_t size = roce_be16(data + at) & 0x1FF;
        uint32_t value = at + TLV_HEADER_SIZE;

        at = value + size;
        if (in_cee && at > tlv->cee_end) {
            at = tlv->cee_end;
        } else if (in_cee) {
            if (take(tlv, DCBX_CEE_CONTROL, type - 1, value, size))
                return true;
        } else if (type == TLV_END || at > packet->captured_end) {
            break;
        } else if (type == TLV_ORGANIZATION && size >= OUI_AND_SUBTYPE) {
            uint32_t subtype = roce_be32(data + value);

            value += OUI_AND_SUBTYPE;
            if (take(tlv, DCBX_ETS, subtype - IEEE_ETS, value, at - value))
                return true;
            if (subtype == INTEL_CEE) {
                tlv->cee_end = at;
                at = value;
            }
        }
    }
    return false;
}
