/* Naming what a connection carries. */
#include <string.h>

#include "dissector/nvme.h"
#include "seeded/random.h"
#include "sender.h"

SCENE_SUITE(protocols);

struct example {
    enum roce_protocol protocol;
    uint32_t length;
    uint8_t bytes[96];
};

static const struct example examples[] = {
    {ROCE_PROTOCOL_NFS, 68, {[3] = 9, [7] = 1, [11] = 32, [31] = 9}},
    /* With a reply chunk of one segment. */
    {ROCE_PROTOCOL_NFS, 96, {[3] = 9, [7] = 1, [11] = 32, [27] = 1, [31] = 1, [51] = 9}},
    {ROCE_PROTOCOL_UNKNOWN, 68, {[3] = 9, [7] = 1, [11] = 32, [31] = 8}},
    {ROCE_PROTOCOL_SMB_DIRECT, 20, {0, 1, 0, 1, 0, 0, 255}},
    {ROCE_PROTOCOL_SMB_DIRECT, 88, {[12] = 24, [16] = 64, [24] = 0xFE, 'S', 'M', 'B'}},
    {ROCE_PROTOCOL_ISER, 76, {0x14, [28] = 0x01, 0xC1}},
    {ROCE_PROTOCOL_UNKNOWN, 90, {0x14, [28] = 0x01, 0xC1}},
    {ROCE_PROTOCOL_LUSTRE, 48, {0x91, 0x1B, 0xE9, 0x0B, 0x12, 0, 0xD0}},
    {ROCE_PROTOCOL_LUSTRE, 48, {0x0B, 0xE9, 0x1B, 0x91, 0, 0x12, 0xD0}},
    {ROCE_PROTOCOL_IPOIB, 88, {0x08, 0, 0, 0, 0x45, 0, 0, 84}},
    {ROCE_PROTOCOL_IPOIB, 52, {0x86, 0xDD, 0, 0, 0x60, 0, 0, 0, 0, 8}},
    {ROCE_PROTOCOL_UNKNOWN, 80, {0x08, 0, 0, 0, 0x45, 0, 0, 84}},
    {ROCE_PROTOCOL_UNKNOWN, 64, {0}},
};

Test(protocols, by_a_message_over_roce_and_iwarp)
{
    for (uint32_t i = 0; i < ROCE_COUNT(examples); i++) {
        struct qps pair = qps(100 + i, 200 + i, (uint16_t)(50000 + i));

        play(&pair.out, (struct build_transport){OP_SEND_ONLY, .psn = i << 16,
                                                 .payload_length = examples[i].length,
                                                 .payload = examples[i].bytes});
        open_tcp((uint16_t)(40000 + i), 4000);
        connect_mpa(SETUP_CRC, true);
        put_fpdu(&client, (struct segment){ROCE_RDMAP_SEND, .data = examples[i].bytes,
                                           .size = examples[i].length});
        flush(&client, 30);
    }
    for (size_t i = 0; i < 2 * ROCE_COUNT(examples); i++)
        cr_expect_eq(connection(i).protocol, examples[i / 2].protocol, "connection %zu", i);
}

Test(protocols, by_a_request)
{
    static const uint8_t nvme[] = {0, 0, 3, 0, 128, 0, 127, 0};
    static const uint8_t zeros[8];
    struct roce_service service = roce_service_at(4420, nvme, sizeof nvme);

    cr_expect(service.protocol == ROCE_PROTOCOL_NVME && service.queue == 3);
    cr_expect_not(roce_service_at(4420, zeros, sizeof zeros).protocol);
    cr_expect_not(roce_service_at(18515, nvme, sizeof nvme).protocol);
    cr_expect_eq(roce_service_at(3260, NULL, 0).protocol, ROCE_PROTOCOL_ISER);
    cr_expect_eq(roce_service_at(1, (const uint8_t *)"\xF6\xAB\x0E\x18", 4).protocol,
                 ROCE_PROTOCOL_NFS);
    cr_expect_eq(roce_service_at(987, examples[7].bytes, 48).protocol, ROCE_PROTOCOL_LUSTRE);
    cr_expect_eq(roce_service_of(&(struct roce_cm){.service_id = 0x1000000000000123}).protocol,
                 ROCE_PROTOCOL_IPOIB);

    open_tcp(40000, 5445);
    connect_mpa(0, true);
    cr_expect_eq(connection(0).protocol, ROCE_PROTOCOL_SMB_DIRECT);
}

Test(protocols, a_connection_is_left_alone_after_four_misfits)
{
    struct qps pair = qps(1000, 2000, 50000);

    for (uint32_t psn = 0; psn < 5; psn++)
        play(&pair.out, (struct build_transport){OP_SEND_ONLY, .psn = psn, .payload_length = 68,
                                                 .payload = psn < 4 ? NULL : examples[0].bytes});
    cr_expect_not(connection(0).protocol);
}

Test(protocols, random_and_constant_data_is_nothing)
{
    uint64_t random = 1;
    uint8_t bytes[128];
    unsigned named = 0;

    for (unsigned i = 0; i < 1000000; i++) {
        uint32_t length = i % 2 ? 64 : random_below(&random, sizeof bytes);
        struct roce_message message = {bytes, length, length, i % 3};
        struct roce_nvme_command command;

        for (size_t at = 0; at < sizeof bytes; at += 8)
            roce_put_le64(bytes + at, random_next(&random));
        if (i < 4096)
            memset(bytes, (int)(i / 16), sizeof bytes);
        named += roce_protocol_of(&message) ||
                 (roce_nvme_command_decode(&message, &command) && command.regular);
    }
    cr_expect_eq(named, 0);
}
