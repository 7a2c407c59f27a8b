/* Pipes, standard input and compressed data. */
#include "reading.h"

#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

/* A read that waits where it must not would hang the test. */
TestSuite(streams, .timeout = 120);

static const char *const codec_names[] = {[GZIP] = "gzip", [ZSTD] = "zstd", [LZ4] = "lz4"};

Test(streams, compressed_in_several_members)
{
    struct file file = pcap_of(4000, 500, 1, 1);

    for (enum codec codec = 0; codec < CODEC_COUNT; codec++) {
        struct file packed = {0};

        put_compressed(&packed, codec, file.data, 1001);
        put_compressed(&packed, codec, file.data + 1001, file.size - 1001);
        struct reading got = read_piped(packed.data, packed.size);
        assert_complete(&got, 4000);
        cr_assert_eq(got.progress.total, 0);

        size_t size = packed.size;
        got = read_file(&packed);
        assert_complete(&got, 4000);
        cr_assert_str_eq(got.source.compression, codec_names[codec]);
        cr_assert_eq(got.progress.total, size);
    }
    free_file(&file);
}

Test(streams, padding_that_the_tools_allow)
{
    struct file file = pcap_of(3, 60, 1, 1);
    struct file packed = {0};

    put_compressed(&packed, GZIP, file.data, file.size);
    put_number(&packed, 0, 8);
    struct reading got = read_file(&packed);
    assert_complete(&got, 3);

    put_number(&packed, 0x184D2A50, 8); /* an empty skippable frame */
    put_compressed(&packed, ZSTD, file.data, file.size);
    got = read_file(&packed);
    assert_complete(&got, 3);
    free_file(&file);
}

Test(streams, a_bad_checksum_or_trailing_junk_loses_no_packet)
{
    struct file file = pcap_of(2000, 500, 1, 1);

    for (int variant = 0; variant < 2 * CODEC_COUNT; variant++) {
        struct file packed = {0};

        put_compressed(&packed, variant / 2, file.data, file.size);
        if (variant % 2)
            put_bytes(&packed, "this is not compressed data", 27);
        else
            packed.data[packed.size - 1] ^= 1;
        struct reading got = read_file(&packed);
        assert_damaged(&got, 2000, "data cannot be decompressed");
    }
    free_file(&file);
}

Test(streams, cut_gzip_gives_all_that_zlib_can_recover)
{
    struct file file = pcap_of(1000, 300, 1, 1);
    struct file packed = {0};

    put_compressed(&packed, GZIP, file.data, file.size);
    for (size_t size = 500; size < packed.size; size += 97) {
        z_stream stream = {.next_in = packed.data,
                           .avail_in = size,
                           .next_out = file.data,
                           .avail_out = file.size};

        cr_assert_eq(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
        inflate(&stream, Z_NO_FLUSH);
        inflateEnd(&stream);
        struct reading got = read_bytes(packed.data, size);
        assert_damaged(&got, read_bytes(file.data, stream.total_out).count,
                       "gzip data is cut short");
    }
    free_file(&file);
    free_file(&packed);
}

Test(streams, standard_input)
{
    struct file file = pcap_of(5, 60, 1, 1);
    struct stored stored = store((const uint8_t *)"read by the shell\n", 18);

    write_fully(stored.fd, file.data, file.size - 1);
    lseek(stored.fd, 18, SEEK_SET);
    dup2(stored.fd, STDIN_FILENO);
    struct reading got = read_paths(&(const char *){"-"}, 1, NULL);
    assert_damaged(&got, 4, "standard input: cut short");
    free_file(&file);
}

/* Sends two packets and part of a third, and expects two frames while the pipe is still open. */
static void check_short_batch(struct file *file, const char *other_path)
{
    struct roce_capture_error error;
    struct roce_batch *batch = roce_batch_new();
    int ends[2];

    cr_assert_eq(pipe(ends), 0);
    write_fully(ends[1], file->data, file->size - 10);
    struct stored pipe_end = name_descriptor(ends[0]);
    struct roce_reader *reader = roce_reader_open((const char *[]){pipe_end.path, other_path},
                                                  other_path ? 2 : 1, NULL, &error);
    cr_assert(roce_reader_read(reader, batch));
    cr_assert_eq(batch->count, 2);
    cr_assert_eq(roce_reader_state(reader), ROCE_SOURCE_READING);
    roce_batch_free(batch);

    write_fully(ends[1], file->data + file->size - 10, 10);
    close(ends[1]);
    struct reading rest = read_to_end(reader);
    assert_complete(&rest, other_path ? 2 : 1);
    free_file(file);
}

Test(streams, a_pipe_does_not_wait_with_frames_in_hand)
{
    struct file file = pcap_of(1, 60, 100, 0);
    struct stored later = store(file.data, file.size);

    free_file(&file);
    for (int merged = 0; merged < 2; merged++) {
        file = pcap_of(3, 60, 1, 1);
        check_short_batch(&file, merged ? later.path : NULL);

        section_block(&file);
        interface_block(&file, 1);
        for (int i = 0; i < 3; i++)
            packet_block(&file, 0, 1, 60);
        check_short_batch(&file, merged ? later.path : NULL);
    }
}
