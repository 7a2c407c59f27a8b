/*
 * The ICRC of the usual packets, in one pass over the bytes where they lie.
 *
 * The ICRC takes some header bits as ones. A masked copy would cost a second call into ISA-L, which
 * for short input takes as long as the first. But a CRC is linear: flipping a bit of the input
 * has the same effect as flipping certain bits of the start value, found by running the register
 * backwards from that bit to the start. So a table for each masked byte corrects the start value.
 */
#include "dissector/icrc.h"

#include <isa-l/crc.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "crc.h"
#include "wire.h"

/* ISA-L's running value after the eight 0xFF bytes that stand in for an LRH. */
#define AFTER_PREFIX 0x2144DF1CU

/* One step backwards. Enumerators are of type int, so the top bit is their sign. */
#define POLYNOMIAL 0xEDB88320U
#define BACK(crc)  (int)((crc) < 0 ? ((unsigned)(crc) ^ POLYNOMIAL) << 1 | 1 : (unsigned)(crc) << 1)
#define BITS(NAME, lowest)                                                                         \
    NAME##0 = (lowest), NAME##1 = BACK(NAME##0), NAME##2 = BACK(NAME##1), NAME##3 = BACK(NAME##2), \
    NAME##4 = BACK(NAME##3), NAME##5 = BACK(NAME##4), NAME##6 = BACK(NAME##5),                     \
    NAME##7 = BACK(NAME##6)
#define BYTE(n, before) BITS(AT##n##_, BACK(AT##before##_7))
#define BYTES_1_TO_9(t)                                                                            \
    BYTE(t##1, t##0), BYTE(t##2, t##1), BYTE(t##3, t##2), BYTE(t##4, t##3), BYTE(t##5, t##4),      \
        BYTE(t##6, t##5), BYTE(t##7, t##6), BYTE(t##8, t##7), BYTE(t##9, t##8)

/* ATnn_b is what bit b of byte nn amounts to in the start value. */
enum {
    BITS(AT00_, 1),
    BYTES_1_TO_9(0),
    BYTE(10, 09),
    BYTES_1_TO_9(1),
    BYTE(20, 19),
    BYTES_1_TO_9(2),
    BYTE(30, 29),
    BYTES_1_TO_9(3),
    BYTE(40, 39),
    BYTES_1_TO_9(4),
    BYTE(50, 49),
    BYTE(51, 50),
    BYTE(52, 51),
};

struct masked_byte {
    size_t offset;
    int32_t corrections[256]; /* by the bits that are 0 in the packet */
};

/* clang-format off */
#define MASKED(offset, digits) {offset, {LINEAR256(AT##digits##_)}}
/* clang-format on */

/* The TTL, the IP checksum, the UDP checksum and byte 4 of the BTH. */
static const struct masked_byte over_ipv4[] = {
    MASKED(8, 08), MASKED(10, 10), MASKED(11, 11), MASKED(26, 26), MASKED(27, 27), MASKED(32, 32),
};

/* The hop limit, the UDP checksum and byte 4 of the BTH. */
static const struct masked_byte over_ipv6[] = {MASKED(7, 07), MASKED(46, 46), MASKED(47, 47),
                                               MASKED(52, 52)};
static const struct masked_byte after_grh[] = {MASKED(7, 07), MASKED(44, 44)};
static const struct masked_byte after_lrh[] = {MASKED(12, 12)};

/* The first four bytes need no table, for they meet the start value bit for bit. */
#define IPV4_TYPE_OF_SERVICE 0x0000FF00U
#define CLASS_AND_FLOW_LABEL 0xFFFFFF0FU
#define LRH_VIRTUAL_LANE     0x000000F0U

static inline uint32_t masked_crc(const uint8_t *bytes, size_t size, uint32_t start,
                                  uint32_t first_word_mask, const struct masked_byte *masked,
                                  size_t count)
{
    start ^= ~roce_le32(bytes) & first_word_mask;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        start ^= (uint32_t)masked[i].corrections[bytes[masked[i].offset] ^ 0xFF];
    return crc32_gzip_refl(start, bytes, size);
}

uint32_t roce_icrc_over_ipv4(const uint8_t *ip, size_t size)
{
    return masked_crc(ip, size, AFTER_PREFIX, IPV4_TYPE_OF_SERVICE, over_ipv4,
                      ROCE_COUNT(over_ipv4));
}

uint32_t roce_icrc_over_ipv6(const uint8_t *ip, size_t size)
{
    return masked_crc(ip, size, AFTER_PREFIX, CLASS_AND_FLOW_LABEL, over_ipv6,
                      ROCE_COUNT(over_ipv6));
}

/* The arguments for the bytes from a header up to the ICRC. */
#define FROM(header) roce_header(packet, header), packet->icrc_offset - packet->offsets[header]

static inline bool udp_follows(const struct roce_packet *packet, enum roce_header ip, unsigned size)
{
    return packet->offsets[ROCE_HEADER_UDP] == packet->offsets[ip] + size;
}

static inline bool has_ip_options(const struct roce_packet *packet)
{
    if (packet->carrier == ROCE_CARRIER_ROCEV2_IPV4)
        return !udp_follows(packet, ROCE_HEADER_IPV4, IPV4_SIZE);
    return packet->carrier == ROCE_CARRIER_ROCEV2_IPV6 &&
           !udp_follows(packet, ROCE_HEADER_IPV6, IPV6_SIZE);
}

uint32_t roce_icrc_expected(const struct roce_packet *packet)
{
    if (ROCE_UNLIKELY(has_ip_options(packet)))
        return roce_icrc_by_recipe(packet, &(struct icrc_recipe){0});
    if (packet->carrier == ROCE_CARRIER_ROCEV2_IPV4)
        return roce_icrc_over_ipv4(FROM(ROCE_HEADER_IPV4));
    if (packet->carrier == ROCE_CARRIER_ROCEV2_IPV6)
        return roce_icrc_over_ipv6(FROM(ROCE_HEADER_IPV6));
    if (roce_has_header(packet, ROCE_HEADER_GRH))
        return masked_crc(FROM(ROCE_HEADER_GRH), AFTER_PREFIX, CLASS_AND_FLOW_LABEL, after_grh,
                          ROCE_COUNT(after_grh));
    return masked_crc(FROM(ROCE_HEADER_LRH), 0, LRH_VIRTUAL_LANE, after_lrh, ROCE_COUNT(after_lrh));
}

void roce_icrc_check(struct roce_packet *packet)
{
    if (ROCE_LIKELY(roce_icrc_expected(packet) == packet->icrc))
        packet->icrc_status = ROCE_CRC_OK;
    else /* How adapters treat options and extension headers is not known. */
        packet->icrc_status = has_ip_options(packet) ? ROCE_CRC_UNCHECKED : ROCE_CRC_BAD;
}
