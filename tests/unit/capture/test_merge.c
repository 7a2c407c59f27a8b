/* Several sources as one. */
#include "reading.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

Test(merge, by_time_and_on_a_tie_first_by_having_begun_then_by_position)
{
    struct file files[] = {pcap_of(3, 60, 2, 2), pcap_of(0, 60, 0, 0), pcap_of(4, 100, 1, 1),
                           pcap_of(2, 200, 4, 0)};
    static const int expected[][2] = {{1, 2}, {2, 2}, {2, 0}, {3, 2}, {4, 0},
                                      {4, 2}, {4, 3}, {4, 3}, {6, 0}};
    size_t total = files[0].size + files[1].size + files[2].size + files[3].size;
    struct reading got = read_files(files, ROCE_COUNT(files), NULL);

    assert_complete(&got, ROCE_COUNT(expected));
    for (size_t i = 0; i < ROCE_COUNT(expected); i++) {
        cr_assert_eq(got.frames[i].number, i + 1);
        cr_assert_eq(got.frames[i].time_ns, expected[i][0] * SECOND);
        cr_assert_eq(got.interfaces[got.frames[i].interface].source, (uint32_t)expected[i][1]);
    }
    cr_assert(got.progress.done == total && got.progress.total == total);
}

Test(merge, a_file_keeps_its_order_when_time_steps_back)
{
    struct file files[] = {pcap_of(1, 60, 5, 0), pcap_of(1, 100, 3, 0)};

    pcap_record(&files[0], 1, 0, 61);
    struct reading got = read_files(files, 2, NULL);
    assert_complete(&got, 3);
    cr_assert(got.frames[1].captured_length == 60 && got.frames[2].captured_length == 61);
}

Test(merge, others_carry_on_after_a_damaged_file)
{
    struct file files[] = {pcap_of(3000, 60, 1, 1), pcap_of(10, 60, 1, 1)};

    files[1].size -= 5;
    struct reading got = read_files(files, 2, NULL);
    assert_damaged(&got, 3009, "after 9 packets");
    cr_assert_eq(got.source.state, ROCE_SOURCE_COMPLETE);
}

Test(merge, filtered_frames_keep_their_numbers)
{
    struct file files[] = {pcap_of(3, 60, 1, 2), pcap_of(3, 500, 2, 2)};
    struct reading got = read_files(files, 2, "greater 400");

    assert_complete(&got, 3);
    for (size_t i = 0; i < 3; i++)
        cr_assert_eq(got.frames[i].number, 2 * i + 2);
}

Test(merge, many_long_files_plain_and_compressed)
{
    enum {
        FILES = 40,
        PACKETS = 700
    };
    struct stored stored[FILES];
    const char *paths[FILES];
    struct roce_capture_error error;
    uint64_t count = 0;

    for (uint32_t i = 0; i < FILES; i++) {
        struct file file = pcap_of(PACKETS, 300 + i, FILES - i, FILES);
        struct file packed = {0};

        put_compressed(&packed, i % CODEC_COUNT, file.data, file.size);
        stored[i] = i % 2 ? store(packed.data, packed.size) : store(file.data, file.size);
        paths[i] = stored[i].path;
        free_file(&file);
        free_file(&packed);
    }
    struct roce_reader *reader = roce_reader_open(paths, FILES, NULL, &error);
    struct roce_batch *batch = roce_batch_new();
    while (roce_reader_read(reader, batch)) {
        bool right = true;

        for (const struct roce_frame *at = batch->frames; at < batch->frames + batch->count; at++)
            right &= at->number == ++count && at->time_ns == (int64_t)count * SECOND &&
                     is_payload(at->data, at->captured_length);
        cr_assert(right);
    }
    cr_assert_eq(count, (uint64_t)FILES * PACKETS);
    roce_batch_free(batch);
    roce_reader_close(reader);
}

Test(merge, a_file_that_is_empty_or_cut_in_its_header_spoils_no_set)
{
    struct file files[] = {pcap_of(1, 60, 1, 1), pcap_of(3, 60, 1, 1), pcap_of(1, 60, 1, 1)};

    files[0].size = 0;
    struct reading got = read_files(files, 2, NULL);
    assert_complete(&got, 3);
    cr_assert(got.progress.total > 0 && got.progress.done == got.progress.total);

    files[1] = pcap_of(3, 60, 1, 1);
    files[2].size = 10;
    got = read_files(files + 1, 2, NULL);
    assert_damaged(&got, 3, "in the middle of the file header");

    got = read_paths((const char *[]){"/dev/null", "/dev/null"}, 2, NULL);
    assert_refused(&got, "/dev/null: is empty");
}

#define SET_FILES   200
#define SET_PACKETS 300

struct rotated_set {
    char folder[32];
    char names[SET_FILES][48];
    const char *paths[SET_FILES];
};

/* Named last to first. Each file begins in the second in which the one before it ends. */
static void write_set(struct rotated_set *set)
{
    strcpy(set->folder, "/tmp/rocescope-set-XXXXXX");
    cr_assert(mkdtemp(set->folder));
    for (uint32_t i = 0; i < SET_FILES; i++) {
        struct file file = pcap_of(SET_PACKETS, 300 + i, 1 + i * (SET_PACKETS - 1), 1);
        struct file packed = {0};
        const struct file *chosen = i % 4 ? &packed : &file;

        put_compressed(&packed, i % CODEC_COUNT, file.data, file.size);
        snprintf(set->names[i], sizeof set->names[i], "%s/%u", set->folder, i);
        set->paths[SET_FILES - 1 - i] = set->names[i];
        FILE *stream = fopen(set->names[i], "w");
        cr_assert(stream && fwrite(chosen->data, chosen->size, 1, stream) && fclose(stream) == 0);
        free_file(&file);
        free_file(&packed);
    }
}

static void remove_set(const struct rotated_set *set)
{
    for (size_t i = 0; i < SET_FILES; i++)
        unlink(set->names[i]);
    rmdir(set->folder);
}

static struct roce_reader *open_with_few_descriptors(const struct rotated_set *set)
{
    struct roce_capture_error error;
    struct rlimit limit;

    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = 64;
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    struct roce_reader *reader = roce_reader_open(set->paths, SET_FILES, NULL, &error);
    cr_assert_not_null(reader, "%s", error.message);
    return reader;
}

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

Test(merge, a_rotated_set_takes_few_descriptors_and_the_buffers_of_one_file, .timeout = 120)
{
    static struct rotated_set set;
    uint64_t count = 0;
    bool right = true;

    write_set(&set);
    struct roce_batch *batch = roce_batch_new();
    const size_t heap_before = heap_bytes();
    struct roce_reader *reader = open_with_few_descriptors(&set);

    while (roce_reader_read(reader, batch)) {
        for (const struct roce_frame *at = batch->frames; at < batch->frames + batch->count; at++) {
            right &= at->captured_length == 300 + count / SET_PACKETS + count % SET_PACKETS % 7 &&
                     is_payload(at->data, at->captured_length);
            count++;
        }
        cr_expect_lt(heap_bytes(), heap_before + (4 << 20));
    }
    remove_set(&set);
    cr_assert(right && count == (uint64_t)SET_FILES * SET_PACKETS);
    cr_assert_eq(roce_reader_state(reader), ROCE_SOURCE_COMPLETE);
    roce_batch_free(batch);
    roce_reader_close(reader);
}

Test(merge, a_file_that_is_replaced_while_closed_ends_as_damaged, .timeout = 120)
{
    static struct rotated_set set;

    write_set(&set);
    struct roce_reader *reader = open_with_few_descriptors(&set);
    cr_assert_eq(rename(set.names[SET_FILES - 1], set.names[0]), 0);
    struct reading got = read_to_end(reader);
    remove_set(&set);
    assert_damaged(&got, (SET_FILES - 1) * SET_PACKETS + 1, "/0: the file was replaced");
}
