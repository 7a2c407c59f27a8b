/* The ways in which new RDMA hardware and software get the ICRC wrong. */
#include <isa-l/crc.h>

#include "base/macros.h"
#include "crc.h"
#include "dissector/icrc.h"
#include "wire.h"

/* Bits that the ICRC takes as ones, in wire order for each carrier. */
static const struct mask {
    uint8_t header;
    uint8_t offset;
    uint8_t bits;
    uint8_t field;
} masks[] = {
#define IPV6_OR_GRH(header)                                                                        \
    {header, 0, 0x0F, ICRC_DSCP}, {header, 1, 0xC0, ICRC_DSCP}, {header, 1, 0x30, ICRC_ECN},       \
        {header, 1, 0x0F, ICRC_FLOW_LABEL}, {header, 2, 0xFF, ICRC_FLOW_LABEL},                    \
        {header, 3, 0xFF, ICRC_FLOW_LABEL}, {header, 7, 0xFF, ICRC_HOP_LIMIT},
    /* clang-format off */
    {ROCE_HEADER_LRH, 0, 0xF0, ICRC_VIRTUAL_LANE},
    IPV6_OR_GRH(ROCE_HEADER_GRH)
    IPV6_OR_GRH(ROCE_HEADER_IPV6)
    {ROCE_HEADER_IPV4, 1, 0xFC, ICRC_DSCP},
    {ROCE_HEADER_IPV4, 1, 0x03, ICRC_ECN},
    {ROCE_HEADER_IPV4, 8, 0xFF, ICRC_HOP_LIMIT},
    {ROCE_HEADER_IPV4, 10, 0xFF, ICRC_IP_CHECKSUM},
    {ROCE_HEADER_IPV4, 11, 0xFF, ICRC_IP_CHECKSUM},
    {ROCE_HEADER_UDP, 6, 0xFF, ICRC_UDP_CHECKSUM},
    {ROCE_HEADER_UDP, 7, 0xFF, ICRC_UDP_CHECKSUM},
    {ROCE_HEADER_BTH, 4, 0xFF, ICRC_BTH_BYTE_4},
    /* clang-format on */
};

/* The simplest come first, since two can agree when a field is all ones anyway. */
static const struct mistake {
    const char *text;
    struct icrc_recipe recipe;
} mistakes[] = {
    [ROCE_ICRC_LEFT_ZERO] = {.text = "it is left at zero"},
    [ROCE_ICRC_SWAPPED] = {.text = "its bytes are in the wrong order"},
    [ROCE_ICRC_NOT_INVERTED] = {.text = "the final inversion is left out"},
    [ROCE_ICRC_NOT_INVERTED_SWAPPED] =
        {.text = "the final inversion is left out, and its bytes are in the wrong order"},
    [ROCE_ICRC_NO_PREFIX] = {"the eight 0xFF bytes in front are left out", {.no_prefix = true}},
    [ROCE_ICRC_ZERO_PREFIX] = {"the eight bytes in front are zeros instead of 0xFF",
                               {.zero_prefix = true}},
    [ROCE_ICRC_REAL_LRH] = {"the LRH is covered instead of eight 0xFF bytes", {.real_lrh = true}},
    [ROCE_ICRC_ECN_UNMASKED] = {"the ECN bits are not masked", {.unmasked = ICRC_ECN}},
    [ROCE_ICRC_DSCP_UNMASKED] = {"the DSCP is not masked", {.unmasked = ICRC_DSCP}},
    [ROCE_ICRC_CLASS_UNMASKED] = {"the type of service or traffic class is not masked",
                                  {.unmasked = ICRC_DSCP | ICRC_ECN}},
    [ROCE_ICRC_FLOW_LABEL_UNMASKED] = {"the flow label is not masked",
                                       {.unmasked = ICRC_FLOW_LABEL}},
    [ROCE_ICRC_HOP_LIMIT_UNMASKED] = {"the TTL or hop limit is not masked",
                                      {.unmasked = ICRC_HOP_LIMIT}},
    [ROCE_ICRC_IP_CHECKSUM_UNMASKED] = {"the IP checksum is not masked",
                                        {.unmasked = ICRC_IP_CHECKSUM}},
    [ROCE_ICRC_UDP_CHECKSUM_UNMASKED] = {"the UDP checksum is not masked",
                                         {.unmasked = ICRC_UDP_CHECKSUM}},
    [ROCE_ICRC_BTH_BYTE_4_UNMASKED] = {"byte 4 of the BTH (FECN and BECN) is not masked",
                                       {.unmasked = ICRC_BTH_BYTE_4}},
    [ROCE_ICRC_LANE_UNMASKED] = {"the virtual lane is not masked", {.unmasked = ICRC_VIRTUAL_LANE}},
    [ROCE_ICRC_ALL_UNMASKED] = {"no field is masked", {.unmasked = ICRC_ALL_FIELDS}},
    [ROCE_ICRC_ALL_UNMASKED_NO_PREFIX] =
        {"no field is masked, and the eight 0xFF bytes in front are left out",
         {.unmasked = ICRC_ALL_FIELDS, .no_prefix = true}},
    [ROCE_ICRC_NO_PAD] = {"the pad bytes are left out", {.without_pad = true}},
    [ROCE_ICRC_ETHERNET_COVERED] = {"the Ethernet header is covered", {.with_ethernet = true}},
    [ROCE_ICRC_ETHERNET_AS_PREFIX] = {"the Ethernet header is covered instead of eight 0xFF bytes",
                                      {.with_ethernet = true, .no_prefix = true}},
    [ROCE_ICRC_CASTAGNOLI] = {"the polynomial is CRC-32C's instead of CRC-32's",
                              {.castagnoli = true}},
    [ROCE_ICRC_ZERO_IP_ID] = {"the IPv4 identification is taken as zero", {.zero_ip_id = true}},
    [ROCE_ICRC_ZERO_START] = {"the CRC starts from zero instead of all ones", {.zero_start = true}},
    [ROCE_ICRC_ZERO_MASKS] = {"the masked fields are set to zeros instead of ones",
                              {.zero_masks = true}},
    [ROCE_ICRC_FROM_BTH] = {"all before the BTH is left out",
                            {.from_bth = true, .no_prefix = true}},
    [ROCE_ICRC_NOT_REFLECTED] = {"the CRC is not reflected, but takes each byte's top bit first",
                                 {.not_reflected = true}},
    [ROCE_ICRC_NOT_REFLECTED_NO_PREFIX] =
        {"the CRC is not reflected, but takes each byte's top bit first, and the eight 0xFF bytes "
         "in front are left out",
         {.not_reflected = true, .no_prefix = true}},
};

#define PREFIX_SIZE 8
#define WINDOW_SIZE 64 /* holds any masked header, and usually all of them */

static uint32_t add(const struct icrc_recipe *recipe, uint32_t crc, const uint8_t *bytes,
                    size_t size)
{
    if (recipe->castagnoli)
        return ~crc32_iscsi((uint8_t *)bytes, (int)size, ~crc);
    return recipe->not_reflected ? crc32_ieee(crc, bytes, size) : crc32_gzip_refl(crc, bytes, size);
}

/* Either byte of the word may lie outside the window. */
static void replace_word(uint8_t *window, uint32_t size, uint32_t at, uint16_t word)
{
    if (at < size)
        window[at] = (uint8_t)(word >> 8);
    if (at + 1 < size)
        window[at + 1] = (uint8_t)word;
}

/* `window` is a copy of the frame's bytes from `start` on. */
static void mask_window(const struct roce_packet *packet, const struct icrc_recipe *recipe,
                        uint8_t *window, uint32_t start, uint32_t size)
{
    for (const struct mask *mask = masks; mask < masks + ROCE_COUNT(masks); mask++) {
        if (!roce_has_header(packet, mask->header) || (recipe->unmasked & mask->field))
            continue;

        uint32_t at = packet->offsets[mask->header] + mask->offset - start;
        if (at < size)
            window[at] =
                (uint8_t)(recipe->zero_masks ? window[at] & ~mask->bits : window[at] | mask->bits);
    }
    if (recipe->zero_ip_id && roce_has_header(packet, ROCE_HEADER_IPV4))
        replace_word(window, size, packet->offsets[ROCE_HEADER_IPV4] + 4U - start, 0);
    if (recipe->udp_length)
        replace_word(window, size, packet->offsets[ROCE_HEADER_UDP] + 4U - start,
                     recipe->udp_length);
}

static enum roce_header first_covered(const struct roce_packet *packet,
                                      const struct icrc_recipe *recipe)
{
    if (recipe->from_bth)
        return ROCE_HEADER_BTH;
    if (recipe->with_ethernet && roce_has_header(packet, ROCE_HEADER_ETHERNET))
        return ROCE_HEADER_ETHERNET;
    if (roce_has_header(packet, ROCE_HEADER_LRH) &&
        (recipe->real_lrh || !roce_has_header(packet, ROCE_HEADER_GRH)))
        return ROCE_HEADER_LRH;
    if (roce_has_header(packet, ROCE_HEADER_GRH))
        return ROCE_HEADER_GRH;
    return roce_has_header(packet, ROCE_HEADER_IPV4) ? ROCE_HEADER_IPV4 : ROCE_HEADER_IPV6;
}

uint32_t roce_icrc_by_recipe(const struct roce_packet *packet, const struct icrc_recipe *recipe)
{
    enum roce_header first = first_covered(packet, recipe);
    uint32_t at = packet->offsets[first];
    uint32_t masks_end = packet->offsets[ROCE_HEADER_BTH] + BTH_SIZE;
    uint32_t end =
        ROCE_MAX(masks_end, packet->icrc_offset - (recipe->without_pad ? packet->pad : 0));
    uint8_t window[WINDOW_SIZE];
    uint32_t crc = recipe->zero_start ? UINT32_MAX : 0; /* ISA-L inverts it on the way in */

    if (first != ROCE_HEADER_LRH && !recipe->no_prefix) {
        memset(window, recipe->zero_prefix ? 0 : 0xFF, PREFIX_SIZE);
        crc = add(recipe, crc, window, PREFIX_SIZE);
    }
    while (at < masks_end) {
        uint32_t size = ROCE_MIN(masks_end - at, WINDOW_SIZE);
        memcpy(window, packet->frame.data + at, size);
        mask_window(packet, recipe, window, at, size);
        crc = add(recipe, crc, window, size);
        at += size;
    }
    return add(recipe, crc, packet->frame.data + at, end - at);
}

static enum roce_icrc_mistake mistake_in_storing(uint32_t seen, uint32_t crc)
{
    if (seen == __builtin_bswap32(crc))
        return ROCE_ICRC_SWAPPED;
    if (seen == ~crc)
        return ROCE_ICRC_NOT_INVERTED;
    return seen == __builtin_bswap32(~crc) ? ROCE_ICRC_NOT_INVERTED_SWAPPED
                                           : ROCE_ICRC_NO_KNOWN_MISTAKE;
}

enum roce_icrc_mistake roce_icrc_diagnose(const struct roce_packet *packet)
{
    uint32_t expected = roce_icrc_expected(packet);
    uint32_t seen = packet->icrc;

    if (seen == expected)
        return ROCE_ICRC_NO_KNOWN_MISTAKE;
    if (seen == 0)
        return ROCE_ICRC_LEFT_ZERO;
    if (mistake_in_storing(seen, expected))
        return mistake_in_storing(seen, expected);
    for (unsigned i = ROCE_ICRC_NO_PREFIX; i < ROCE_COUNT(mistakes); i++) {
        const struct icrc_recipe *recipe = &mistakes[i].recipe;
        uint32_t crc = roce_icrc_by_recipe(packet, recipe);

        /* The unreflected CRC-32s in common use differ in their final inversion and byte order. */
        if (crc == seen || (recipe->not_reflected && mistake_in_storing(seen, crc)))
            return (enum roce_icrc_mistake)i;
    }
    return ROCE_ICRC_NO_KNOWN_MISTAKE;
}

const char *roce_icrc_mistake_text(enum roce_icrc_mistake mistake)
{
    return mistake < ROCE_COUNT(mistakes) ? mistakes[mistake].text : NULL;
}

const char *roce_icrc_mistake(const struct roce_packet *packet)
{
    return roce_icrc_mistake_text(roce_icrc_diagnose(packet));
}
