/* NFS and SMB Direct, in mid-stream. */
#include "hosts.h"
#include "seeded/random.h"

#define SMB_READ   8
#define SMB_WRITE  9
#define SMB_NOTIFY 15

TestSuite(files, .init = open_queue, .fini = scene_teardown);

static void send_words(struct end *end, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        roce_put_be32(capsule + 4 * i, words[i]);
    send_only(end, capsule, (uint32_t)(4 * count));
    acknowledge(end);
}

#define SEND_WORDS(end, ...)                                                                       \
    send_words(end, (const uint32_t[]){__VA_ARGS__},                                               \
               sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

#define NO_CHUNKS(id)                    id, 1, 32, 0, 0, 0, 0
#define CALL(id, program, version, what) id, 0, 2, program, version, what, 0, 0, 0, 0
#define REPLY(id, status)                id, 1, 0, 0, 0, 0, status

static void get_attributes(uint32_t id)
{
    SEND_WORDS(&host, NO_CHUNKS(id), CALL(id, 100003, 3, 1), 0);
    SEND_WORDS(&target, NO_CHUNKS(id), REPLY(id, id == 3 ? 70 : 0));
}

Test(files, nfs_version_3)
{
    for (uint32_t id = 1; id < 5; id++)
        get_attributes(id);
    SEND_WORDS(&target, NO_CHUNKS(99), REPLY(99, 0));
    SEND_WORDS(&host, 7, 1, 32, 0, 0, 1, 1, 55, 4096, 0, 0, 0, 0, CALL(7, 100003, 3, 6), 0, 0, 0,
               4096);
    target.messages++;
    request(&target, (struct build_transport){OP_WRITE_FIRST, .rkey = 55, .dma_length = 2 * MTU,
                                              .payload_length = MTU});
    pass(29 * US);
    request(&target, (struct build_transport){OP_WRITE_LAST, .payload_length = MTU});
    SEND_WORDS(&target, 7, 1, 32, 0, 0, 1, 1, 55, 2 * MTU, 0, 0, 0, 0, REPLY(7, 0));

    const struct roce_storage_work *work = queue()->work;

    cr_expect(queue()->protocol == ROCE_PROTOCOL_NFS && queue()->unmatched_completions == 1);
    cr_expect(work[ROCE_COMMAND_OTHER].completed == 4 && work[ROCE_COMMAND_OTHER].failed == 1);
    cr_expect(work[ROCE_COMMAND_READ].max_size == 4096 && work[ROCE_COMMAND_READ].bytes == 2048);
    expect_split(ROCE_COMMAND_READ, 2, 31);
    assert_quiet();
}

Test(files, an_nfs_callback_is_no_command)
{
    for (uint32_t id = 1; id < 5; id++) {
        SEND_WORDS(&target, NO_CHUNKS(id), CALL(id, 0x40000000, 1, 1));
        SEND_WORDS(&host, NO_CHUNKS(id), REPLY(id, 0));
        get_attributes(id);
    }
    cr_expect(queue()->work[ROCE_COMMAND_OTHER].commands == 4 && !queue()->open);
    cr_expect_eq(queue()->work[ROCE_COMMAND_OTHER].completed, 4);
}

Test(files, a_call_that_is_cut_off_goes_by_its_chunks)
{
    uint8_t bytes[52] = {[3] = 9, [7] = 1, [11] = 32, [19] = 1, [23] = 200, [30] = 0x80};
    struct roce_storage_message call = roce_rpc_decode(
        &(struct roce_message){bytes, sizeof bytes, 252, true}, ROCE_STORAGE_COMMAND);

    cr_expect(call.role == ROCE_STORAGE_COMMAND && !call.certain);
    cr_expect(call.command.kind == ROCE_COMMAND_WRITE && call.command.length == 32768);
}

/* Returns the message's body. */
static uint8_t *smb(uint16_t code, uint64_t id, uint32_t status)
{
    memset(capsule, 0, sizeof capsule);
    roce_put_le32(capsule + 12, 24);
    roce_put_le32(capsule + 16, 128);
    roce_put_be32(capsule + 24, 0xFE534D42);
    roce_put_le32(capsule + 32, status);
    roce_put_le16(capsule + 36, code);
    roce_put_le64(capsule + 48, id);
    return capsule + 88;
}

static void send_smb(struct end *end)
{
    capsule[40] = end == &target;
    send_only(end, capsule, 152);
    acknowledge(end);
}

Test(files, smb_with_fragments_interim_replies_and_rdma)
{
    smb(SMB_NOTIFY, 1, 0);
    send_smb(&host);
    for (uint64_t id = 2; id < 6; id++) {
        roce_put_le32(smb(SMB_READ, id, 0) + 4, 100);
        roce_put_le32(capsule + 8, 128);
        send_smb(&host);
        smb(SMB_READ, 50 + id, 0);
        send_smb(&host);
        smb(SMB_READ, id, 0x103);
        send_smb(&target);
        smb(SMB_READ, id, id == 2 ? 0xC0000011 : 0);
        send_smb(&target);
    }
    uint8_t *body = smb(SMB_WRITE, 7, 0);

    body[32] = 1;
    roce_put_le32(body + 36, 512);
    roce_put_le32(body + 40, 16 << 16 | 112);
    roce_put_le32(body + 56, 55);
    roce_put_le32(body + 60, 512);
    send_smb(&host);
    request(&target, (struct build_transport){OP_READ_REQUEST, .rkey = 55, .dma_length = 512});
    pass(49 * US);
    play(&host.way, (struct build_transport){OP_READ_ONLY, .psn = target.psn - 1,
                                             .payload_length = 512, .msn = ++target.messages});
    pass(199 * US);
    smb(SMB_WRITE, 7, 0);
    send_smb(&target);

    const struct roce_storage_work *reads = &queue()->work[ROCE_COMMAND_READ];

    cr_expect(reads->commands == 4 && reads->failed == 1 && reads->bytes == 300);
    cr_expect(reads->times[ROCE_SPAN_LATENCY].min_ns == 6 * US && !queue()->open);
    expect_split(ROCE_COMMAND_WRITE, 201, 51);
    cr_expect_eq(queue()->work[ROCE_COMMAND_WRITE].times[ROCE_SPAN_AFTER_DATA].max_ns, 200 * US);
}

/* Small words lead the decoders far in, and the sanitizers watch the end of each message. */
Test(files, nothing_is_read_beyond_what_was_captured)
{
    static const uint32_t words[] = {0, 0, 0, 0, 1, 1, 1, 3, 4, 22, 25, 53, 100003, UINT32_MAX};
    uint64_t random = 1;
    unsigned commands = 0;

    for (unsigned i = 0; i < 50000; i++) {
        uint32_t size = 1 + random_below(&random, 160);
        uint8_t *bytes = malloc(size);

        for (size_t at = 0; at < 160; at += 4)
            roce_put_be32(capsule + at, words[random_below(&random, ROCE_COUNT(words))]);
        if (i % 2)
            memcpy(capsule + 12, (uint8_t[]){24, [12] = 0xFE, 'S', 'M', 'B', [24] = SMB_READ}, 25);
        cr_assert(bytes);
        struct roce_message message = {memcpy(bytes, capsule, size), size, 160, true};

        commands += roce_rpc_decode(&message, ROCE_STORAGE_COMMAND).role == ROCE_STORAGE_COMMAND;
        commands += roce_smb_decode(&message, &(uint32_t){0}).role == ROCE_STORAGE_COMMAND;
        free(bytes);
    }
    cr_expect_gt(commands, 1000);
}
