#include "dissector/dcbx.h"

#include "base/bytes.h"
#include "lldp.h"

#define IEEE_WILLING 0x80

#define CEE_FLAGS   2 /* the byte of a feature that holds these two */
#define CEE_ENABLED 0x80
#define CEE_WILLING 0x40

/* Both dialects have a class for each priority, and then a percentage for each class. */
static void read_classes(const uint8_t *tables, struct roce_dcbx_ets *ets)
{
    uint32_t classes = roce_be32(tables);

    ets->present = true;
    for (unsigned priority = 0; priority < ROCE_PRIORITIES; priority++)
        ets->class_of_priority[priority] = classes >> (28 - 4 * priority) & 0x0F;
    memcpy(ets->percent_of_class, tables + 4, ROCE_PRIORITIES);
}

static void read_ets(const uint8_t *value, struct roce_dcbx_ets *ets)
{
    read_classes(value + 1, ets);
    memcpy(ets->algorithm_of_class, value + 13, ROCE_PRIORITIES);
}

static void set_pfc(struct roce_dcbx *dcbx, bool willing, uint8_t capability, uint8_t enabled)
{
    dcbx->has_pfc = true;
    dcbx->pfc_willing = willing;
    dcbx->pfc_capability = capability;
    dcbx->pfc_enabled = enabled;
}

static void add_application(struct roce_dcbx *dcbx, unsigned priority, unsigned selector,
                            uint16_t value)
{
    if (dcbx->application_count < ROCE_DCBX_MAX_APPLICATIONS)
        dcbx->applications[dcbx->application_count++] =
            (struct roce_dcbx_application){(uint8_t)priority, (uint8_t)selector, value};
}

static void read_application(const uint8_t *entry, struct roce_dcbx *dcbx)
{
    add_application(dcbx, entry[0] >> 5, entry[0] & 7, roce_be16(entry + 1));
}

/* A CEE entry has a set of priorities. */
static void read_cee_application(const uint8_t *entry, struct roce_dcbx *dcbx)
{
    static const uint8_t selectors[4] = {ROCE_DCBX_ETHERTYPE, ROCE_DCBX_ANY_PORT};
    unsigned selector = selectors[entry[2] & 3];

    for (unsigned priority = 0; selector && priority < ROCE_PRIORITIES; priority++) {
        if (entry[5] >> priority & 1)
            add_application(dcbx, priority, selector, roce_be16(entry));
    }
}

static void read_table(const uint8_t *value, const struct dcbx_tlv *tlv, struct roce_dcbx *dcbx,
                       void (*read_entry)(const uint8_t *, struct roce_dcbx *))
{
    const struct dcbx_shape *shape = &roce_dcbx_shapes[tlv->kind];

    for (uint32_t at = shape->fixed_size; at + shape->entry_size <= tlv->size;
         at += shape->entry_size)
        read_entry(value + at, dcbx);
}

static void read_ieee(const uint8_t *value, const struct dcbx_tlv *tlv, struct roce_dcbx *dcbx)
{
    if (tlv->kind == DCBX_ETS) {
        read_ets(value, &dcbx->ets);
        dcbx->ets.willing = value[0] & IEEE_WILLING;
    } else if (tlv->kind == DCBX_ETS_RECOMMENDATION) {
        read_ets(value, &dcbx->ets_recommendation);
    } else if (tlv->kind == DCBX_PFC) {
        set_pfc(dcbx, value[0] & IEEE_WILLING, value[0] & 0x0F, value[1]);
    } else if (tlv->kind == DCBX_APPLICATIONS) {
        read_table(value, tlv, dcbx, read_application);
    }
}

/* Fills in only what IEEE's dialect has left open. */
static void read_cee(const uint8_t *value, const struct dcbx_tlv *tlv, struct roce_dcbx *dcbx)
{
    bool enabled = value[CEE_FLAGS] & CEE_ENABLED;
    bool willing = value[CEE_FLAGS] & CEE_WILLING;

    if (tlv->kind == DCBX_CEE_GROUPS && enabled && !dcbx->ets.present) {
        read_classes(value + 4, &dcbx->ets);
        memset(dcbx->ets.algorithm_of_class, ROCE_DCBX_ALGORITHM_ETS, ROCE_PRIORITIES);
        dcbx->ets.willing = willing;
    } else if (tlv->kind == DCBX_CEE_PFC && !dcbx->has_pfc) {
        set_pfc(dcbx, willing, value[5], enabled ? value[4] : 0);
    } else if (tlv->kind == DCBX_CEE_APPLICATIONS && enabled && !dcbx->application_count) {
        read_table(value, tlv, dcbx, read_cee_application);
    } else {
        return;
    }
    dcbx->cee = true;
}

bool roce_dcbx_decode(const struct roce_packet *packet, struct roce_dcbx *dcbx)
{
    memset(dcbx, 0, sizeof *dcbx);
    for (struct dcbx_tlv tlv = {0}; roce_dcbx_next_tlv(packet, &tlv);)
        read_ieee(packet->frame.data + tlv.offset, &tlv, dcbx);
    for (struct dcbx_tlv tlv = {0}; roce_dcbx_next_tlv(packet, &tlv);) {
        if (tlv.kind > DCBX_CEE_CONTROL)
            read_cee(packet->frame.data + tlv.offset, &tlv, dcbx);
    }
    return dcbx->has_pfc || dcbx->ets.present || dcbx->ets_recommendation.present ||
           dcbx->application_count > 0;
}
