/* Several sources as one. */
#include "reading.h"

Test(merge, by_time_and_on_a_tie_by_position)
{
    struct file files[] = {pcap_of(3, 60, 2, 2), pcap_of(0, 60, 0, 0), pcap_of(4, 100, 1, 1),
                           pcap_of(2, 200, 4, 0)};
    static const int expected[][2] = {{1, 2}, {2, 0}, {2, 2}, {3, 2}, {4, 0},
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
