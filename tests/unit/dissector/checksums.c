#include "dissector/icrc.h"
#include "probe.h"

#define CRC32  0xEDB88320
#define CRC32C 0x82F63B78

/* Every bit from the first covered header to the ICRC's end is either masked or guarded. */
Test(icrc, ignores_exactly_the_masked_bits)
{
    static const uint8_t masks[CARRIER_COUNT][64] = {
        {[1] = 0xFF, [8] = 0xFF, [10] = 0xFF, 0xFF, [26] = 0xFF, 0xFF, [32] = 0xFF},
        {0x0F, 0xFF, 0xFF, 0xFF, [7] = 0xFF, [46] = 0xFF, 0xFF, [52] = 0xFF},
        {0x0F, 0xFF, 0xFF, 0xFF, [7] = 0xFF, [44] = 0xFF},
        {0x0F, 0xFF, 0xFF, 0xFF, [7] = 0xFF, [44] = 0xFF},
        {0xF0, [12] = 0xFF},
    };
    static const enum roce_header first[] = {ROCE_HEADER_IPV4, ROCE_HEADER_IPV6, ROCE_HEADER_GRH,
                                             ROCE_HEADER_GRH, ROCE_HEADER_LRH};

    for (size_t i = 0; i < CARRIER_COUNT; i++) {
        struct roce_packet packet = decode_write(&carriers[i]);
        int size = (int)packet.icrc_offset + 4 - packet.offsets[first[i]];

        for (int bit = 0; bit < 8 * size; bit++) {
            int at = bit / 8;
            uint8_t byte = roce_header(&packet, first[i])[at];
            bool masked = at < 64 && masks[i][at] >> bit % 8 & 1;
            struct roce_packet flipped = with_byte(&packet, first[i], at, byte ^ 1 << bit % 8);

            cr_assert_eq(flipped.icrc_status == ROCE_CRC_OK, masked, "carrier %zu, bit %d", i, bit);
            cr_assert_neq(flipped.vcrc_status, ROCE_CRC_OK);
            with_byte(&packet, first[i], at, byte);
        }
    }
}

Test(icrc, is_unchecked_where_its_coverage_is_unknown_or_checking_is_off)
{
    for (size_t i = 0; i < 2; i++) {
        const struct build_path *path = PATH(.carrier = carriers[i].carrier, .options_size = 40);

        cr_expect_eq(decode_write(path).icrc_status, ROCE_CRC_OK);
        cr_expect_eq(decode_transport(path, TRANSPORT(.icrc_error = 1)).icrc_status,
                     ROCE_CRC_UNCHECKED);
    }

    struct roce_frame frame = decode_write(&carriers[3]).frame;
    struct roce_packet packet;
    roce_decode(&(struct roce_decode_options){.skip_crc = true}, &frame, &packet);
    cr_expect(packet.icrc_status == ROCE_CRC_UNCHECKED && packet.vcrc_status == ROCE_CRC_UNCHECKED);
}

Test(vcrc, may_be_cut_or_stripped_without_cutting_the_packet)
{
    struct roce_packet whole = decode_write(&carriers[4]);
    struct roce_packet packet = cut_to(&whole, whole.length);

    cr_expect(packet.vcrc_status == ROCE_CRC_CUT && !(packet.flags & ROCE_PACKET_CUT));
    whole.frame.wire_length = whole.length;
    cr_expect_eq(cut_to(&whole, whole.length).vcrc_status, ROCE_CRC_ABSENT);
}

static uint32_t crc_by_bits(uint32_t polynomial, const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;

    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? polynomial : 0);
    }
    return ~crc;
}

static void expect_mistake(struct roce_packet packet, uint32_t icrc, const char *words)
{
    packet.icrc = icrc;

    const char *mistake = roce_icrc_mistake(&packet);
    cr_expect(mistake && strstr(mistake, words), "\"%s\" for \"%s\"", mistake, words);
}

Test(icrc, names_the_mistake)
{
    enum {
        PREFIX = 8,
        SIZE = 160
    };
    static const struct {
        uint8_t at;
        uint8_t size;
        const char *name;
    } fields[] = {{1, 1, "type of service"},
                  {8, 1, "TTL"},
                  {10, 2, "IP checksum"},
                  {26, 2, "UDP checksum"},
                  {32, 1, "BTH"}};
    struct roce_packet packet = decode_write(PATH(.ip_id = 0x1234));
    const uint8_t *ip = roce_header(&packet, ROCE_HEADER_IPV4);
    uint8_t space[14 + SIZE];
    uint8_t *copy = space + 14;
    uint8_t *input = copy - PREFIX;

    memset(input, 0xFF, PREFIX);
    memcpy(copy, ip, SIZE);
    expect_mistake(packet, crc_by_bits(CRC32, input, PREFIX + SIZE), "no field is masked");
    for (size_t i = 0; i < ROCE_COUNT(fields); i++)
        memset(copy + fields[i].at, 0xFF, fields[i].size);
    for (size_t i = 0; i < ROCE_COUNT(fields); i++) {
        memcpy(copy + fields[i].at, ip + fields[i].at, fields[i].size);
        expect_mistake(packet, crc_by_bits(CRC32, input, PREFIX + SIZE), fields[i].name);
        memset(copy + fields[i].at, 0xFF, fields[i].size);
    }

    uint32_t right = crc_by_bits(CRC32, input, PREFIX + SIZE);
    cr_assert_eq(roce_icrc_expected(&packet), right);
    cr_expect_null(roce_icrc_mistake(&packet));
    expect_mistake(packet, 0, "zero");
    expect_mistake(packet, __builtin_bswap32(right), "wrong order");
    expect_mistake(packet, ~right, "inversion");
    expect_mistake(packet, crc_by_bits(CRC32, copy, SIZE), "0xFF bytes in front are left out");
    expect_mistake(packet, crc_by_bits(CRC32, input, PREFIX + SIZE - 3), "pad");
    expect_mistake(packet, crc_by_bits(CRC32C, input, PREFIX + SIZE), "CRC-32C");
    expect_mistake(packet, crc_by_bits(CRC32, copy + 28, SIZE - 28), "before the BTH");
    /* The start value is XORed into the first four bytes. */
    memset(input, 0, 4);
    expect_mistake(packet, crc_by_bits(CRC32, input, PREFIX + SIZE), "starts from zero");
    memset(input, 0xFF, 4);
    for (size_t i = 0; i < ROCE_COUNT(fields); i++)
        memset(copy + fields[i].at, 0, fields[i].size);
    expect_mistake(packet, crc_by_bits(CRC32, input, PREFIX + SIZE), "set to zeros");
    for (size_t i = 0; i < ROCE_COUNT(fields); i++)
        memset(copy + fields[i].at, 0xFF, fields[i].size);
    roce_put_be16(copy + 4, 0);
    expect_mistake(packet, crc_by_bits(CRC32, input, PREFIX + SIZE), "identification");
    roce_put_be16(copy + 4, 0x1234);
    memcpy(space, packet.frame.data, 14);
    expect_mistake(packet, crc_by_bits(CRC32, space, sizeof space), "Ethernet");

    packet.icrc = right ^ 0x100;
    cr_expect_null(roce_icrc_mistake(&packet));
}
