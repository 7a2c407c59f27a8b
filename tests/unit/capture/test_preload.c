/* Windows that are walked before their turn must give what a pipe gives, whatever is in them. */
#include "reading.h"
#include "storage.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define FILE_BYTES (17 * ROCE_BATCH_BYTES)
#define MOST_AHEAD 5

struct outcome {
    uint64_t frames; /* a digest of them all */
    uint64_t cuts;   /* and one of where the batches end */
    uint64_t drops;
    size_t count;
    size_t last_miss; /* the count after the last batch that was not all walked ahead */
    char cause[256];
};

static void mix(uint64_t *digest, uint64_t value)
{
    *digest = (*digest ^ value) * UINT64_C(0x100000001B3);
}

static void note(struct outcome *outcome, struct roce_batch *batch)
{
    for (const struct roce_frame *at = batch->frames; at < batch->frames + batch->count; at++) {
        mix(&outcome->frames, at->number);
        mix(&outcome->frames, (uint64_t)at->time_ns);
        mix(&outcome->frames,
            (uint64_t)at->wire_length << 32 | at->interface << 16 | at->link_type);
        mix(&outcome->frames, crc32(0, at->data, at->captured_length));
    }
    for (size_t i = 0; i < batch->changed_interface_count; i++)
        mix(&outcome->cuts, batch->changed_interfaces[i].drops);
    mix(&outcome->cuts, batch->count);
    outcome->count += batch->count;
    if (roce_batch_storage(batch)->unnumbered < batch->count)
        outcome->last_miss = outcome->count;
}

/* As `ahead` threads would, if all were as early as can be. With 0, nothing is preloaded. */
static struct outcome read_ahead(const struct file *file, size_t ahead)
{
    struct stored stored = store(file->data, file->size);
    struct roce_reader *reader = open_path(stored.path);
    struct roce_batch *batches[MOST_AHEAD];
    struct outcome outcome = {0};

    for (size_t i = 0; i < MOST_AHEAD; i++) {
        batches[i] = roce_batch_new();
        if (i < ahead)
            roce_reader_preload(reader, batches[i], i);
    }
    for (size_t serial = 0; roce_reader_take(reader, batches[serial % MOST_AHEAD]); serial++) {
        roce_reader_complete(reader, batches[serial % MOST_AHEAD]);
        note(&outcome, batches[serial % MOST_AHEAD]);
        roce_batch_release(batches[serial % MOST_AHEAD]);
        if (ahead)
            roce_reader_preload(reader, batches[(serial + ahead) % MOST_AHEAD], serial + ahead);
    }
    const char *problem = roce_reader_source(reader, 0)->problem;

    snprintf(outcome.cause, sizeof outcome.cause, "%s", problem ? strchr(problem, ':') : "");
    for (size_t i = 0; i < roce_reader_interface_count(reader); i++)
        outcome.drops += roce_reader_interface(reader, i)->drops;
    for (size_t i = 0; i < MOST_AHEAD; i++)
        roce_batch_free(batches[i]);
    roce_reader_close(reader);
    close(stored.fd);
    return outcome;
}

/* Compressed data is read from end to end, as a pipe is. Frees the file. */
static struct outcome assert_alike(struct file *file)
{
    struct file packed = {0};

    put_compressed(&packed, LZ4, file->data, file->size);
    const struct outcome streamed = read_ahead(&packed, 0);
    const struct outcome plain = read_ahead(file, 0);
    struct outcome got = plain;

    cr_assert(plain.count > 0 && plain.frames == streamed.frames && plain.drops == streamed.drops);
    cr_assert_eq(!*plain.cause, !*streamed.cause);
    for (size_t ahead = 1; ahead <= MOST_AHEAD; ahead += 2) {
        got = read_ahead(file, ahead);
        cr_assert(got.frames == plain.frames && got.cuts == plain.cuts, "%zu ahead", ahead);
        cr_assert_str_eq(got.cause, plain.cause);
    }
    free_file(&packed);
    free_file(file);
    return got;
}

static struct file pcapng_of(size_t bytes, uint32_t length, bool big_endian)
{
    struct file file = {.big_endian = big_endian};

    section_block(&file);
    interface_block(&file, 1);
    for (uint32_t i = 0; file.size < bytes; i++)
        packet_block(&file, 0, i, length + i % 7);
    return file;
}

TestSuite(preload, .timeout = 120);

/* At first the windows grow, which spoils the guesses that are under way. */
Test(preload, ordinary_files_are_walked_ahead)
{
    const size_t bytes = 14 << 20;
    struct file files[] = {pcap_of(bytes / 144, 128, 1, 1), pcap_of(bytes / 999, 999, 1, 0),
                           pcapng_of(bytes, 128, false), pcapng_of(bytes, 4000, true)};

    for (size_t i = 0; i < ROCE_COUNT(files); i++) {
        struct outcome got = assert_alike(&files[i]);

        cr_assert_lt(got.last_miss, got.count / 2);
    }
}

Test(preload, payloads_that_look_like_records)
{
    struct file inner = pcap_of(40, 60, 1, 0);
    struct file file = pcap_of(0, 0, 0, 0);
    size_t count = 0;

    for (; file.size < FILE_BYTES; count++) {
        pcap_record_header(&file, 1, 0, (uint32_t)inner.size, (uint32_t)inner.size);
        put_bytes(&file, inner.data, inner.size);
    }
    struct outcome got = assert_alike(&file);
    cr_assert(got.count == count && got.last_miss > count / 2);
    free_file(&inner);

    inner = pcapng_of(3000, 60, false);
    file = pcapng_of(0, 0, false);
    for (count = 0; file.size < FILE_BYTES; count++) {
        begin_packet(&file, 0, 1, (uint32_t)inner.size);
        memcpy(file.data + file.size - inner.size, inner.data, inner.size);
        end_block(&file);
    }
    got = assert_alike(&file);
    cr_assert(got.count == count && got.last_miss > count / 2);
    free_file(&inner);
}

Test(preload, records_too_many_or_too_large_for_a_window)
{
    struct file file = pcap_of(FILE_BYTES / 20, 1, 1, 0);

    cr_assert_eq(assert_alike(&file).count, FILE_BYTES / 20);
    file = pcapng_of(FILE_BYTES, 2000, false); /* after which the windows have to shrink */
    for (uint32_t i = 0; i < 60000; i++)
        packet_block(&file, 0, i, 20);
    assert_alike(&file);
    file = pcapng_of(0, 0, false);
    for (uint32_t i = 0; i < 2000; i++)
        packet_block(&file, 0, i, i % 500 == 99 ? 8 * ROCE_BATCH_BYTES : i % 50 ? 100 : 65000);
    cr_assert_eq(assert_alike(&file).count, 2000);
}

Test(preload, sections_interfaces_and_drops_that_come_on_the_way)
{
    struct file file = pcapng_of(FILE_BYTES / 4, 128, false);
    uint64_t drops = 0;

    for (uint32_t section = 0; section < 3; section++) {
        file.big_endian = section == 1;
        section_block(&file);
        interface_block(&file, ROCE_LINK_RAW_IP);
        for (uint32_t i = 0; i < 4000; i++) {
            if (i == 2000)
                interface_block(&file, 1);
            begin_packet(&file, i > 2000 && i % 2, i, 128);
            number_option(&file, 4, i % 900 == 899, 8);
            drops += i % 900 == 899;
            end_block(&file);
        }
        begin_block(&file, 0xBAD); /* uses up a frame number */
        end_block(&file);
    }
    cr_assert_eq(assert_alike(&file).drops, drops);
}

Test(preload, damage_on_either_side_of_a_window_s_edge)
{
    for (size_t at = 4 * ROCE_BATCH_BYTES - 160; at < 4 * ROCE_BATCH_BYTES + 160; at += 80) {
        struct file files[] = {pcap_of(FILE_BYTES / 200, 128, 1, 1),
                               pcapng_of(FILE_BYTES / 2, 128, false)};

        for (size_t i = 0; i < ROCE_COUNT(files); i++) {
            memset(files[i].data + at, 0xEE, 200);
            struct outcome got = assert_alike(&files[i]);
            assert_contains(got.cause, "at byte");
        }
    }
}
