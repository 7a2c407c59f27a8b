/* Files of many windows: how long frames live, and files that change. */
#include "reading.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define PACKETS 16000 /* of about 1,000 bytes */
#define MIB     ((off_t)1 << 20)

enum layout {
    PCAP,
    PCAPNG,
    COMPRESSED,
    LAYOUT_COUNT
};

static struct stored store_long_file(enum layout layout)
{
    struct file file = pcap_of(layout == PCAPNG ? 0 : PACKETS, 1000, 1, 1);
    struct file other = {0};

    if (layout == COMPRESSED)
        put_compressed(&other, LZ4, file.data, file.size);
    if (layout == PCAPNG) {
        section_block(&other);
        interface_block(&other, 1);
        for (uint32_t i = 0; i < PACKETS; i++)
            packet_block(&other, 0, i, i % 200 ? 500 + i % 7 : 100000);
    }
    struct stored stored = other.size ? store(other.data, other.size) : store(file.data, file.size);
    free_file(&file);
    free_file(&other);
    return stored;
}

static size_t count_intact(const struct roce_batch *batch)
{
    size_t count = 0;

    for (size_t i = 0; i < batch->count; i++)
        count += is_payload(batch->frames[i].data, batch->frames[i].captured_length);
    return count;
}

Test(batches, stay_valid_while_others_are_read)
{
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        struct stored stored = store_long_file(layout);
        struct roce_reader *reader = open_path(stored.path);
        struct roce_batch *batches[128];
        size_t count = 0;
        size_t intact = 0;

        do {
            cr_assert_lt(count, ROCE_COUNT(batches));
            batches[count] = roce_batch_new();
        } while (roce_reader_read(reader, batches[count++]));
        while (count--) {
            intact += count_intact(batches[count]);
            roce_batch_free(batches[count]);
        }
        cr_assert_eq(intact, PACKETS);
        roce_reader_close(reader);
    }
}

struct pipeline {
    struct roce_reader *reader;
    pthread_mutex_t lock;
    atomic_size_t intact;
};

static void *work(void *argument)
{
    struct pipeline *pipeline = argument;
    struct roce_batch *batch = roce_batch_new();

    for (bool more = true; more; roce_batch_release(batch)) {
        pthread_mutex_lock(&pipeline->lock);
        more = roce_reader_read(pipeline->reader, batch);
        pthread_mutex_unlock(&pipeline->lock);
        pipeline->intact += count_intact(batch);
    }
    roce_batch_free(batch);
    return NULL;
}

Test(batches, threads_need_a_lock_only_around_the_read)
{
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        struct stored stored = store_long_file(layout);
        struct pipeline pipeline = {open_path(stored.path), PTHREAD_MUTEX_INITIALIZER, 0};
        pthread_t threads[4];

        for (size_t i = 0; i < ROCE_COUNT(threads); i++)
            cr_assert_eq(pthread_create(&threads[i], NULL, work, &pipeline), 0);
        for (size_t i = 0; i < ROCE_COUNT(threads); i++)
            pthread_join(threads[i], NULL);
        cr_assert_eq(pipeline.intact, PACKETS);
        roce_reader_close(pipeline.reader);
    }
}

Test(changing, a_file_that_grows_is_followed)
{
    struct file file = pcap_of(PACKETS, 1000, 1, 1);
    struct stored stored = store(file.data, 5000);
    struct roce_reader *reader = open_path(stored.path);

    write_fully(stored.fd, file.data + 5000, file.size - 5000);
    struct reading got = read_to_end(reader);
    assert_complete(&got, PACKETS);
    cr_assert_eq(got.progress.total, file.size);
    free_file(&file);
}

Test(changing, a_file_that_shrinks_ends_as_damaged)
{
    static const off_t sizes[] = {0, 5000, MIB + 77, 6 * MIB, 14 * MIB};

    for (size_t i = 0; i < 2 * ROCE_COUNT(sizes); i++) {
        struct stored stored = store_long_file(i % 2 ? PCAPNG : PCAP);
        struct roce_reader *reader = open_path(stored.path);
        struct roce_batch *batch = roce_batch_new();

        cr_assert(roce_reader_read(reader, batch));
        cr_assert_eq(ftruncate(stored.fd, sizes[i / 2]), 0);
        cr_assert_eq(count_intact(batch), batch->count);
        roce_batch_free(batch);

        struct reading got = read_to_end(reader);
        cr_assert_eq(got.state, ROCE_SOURCE_DAMAGED);
        cr_assert_eq(got.intact, got.count);
        assert_contains(got.message, "the file shrank");
        close(stored.fd);
    }
}
