/* Input that is missing, foreign, cut short, corrupt or beyond a limit. */
#include "reading.h"

#include <stdlib.h>
#include <unistd.h>

#include <stdio.h>

#define MAX_RECORDS 16

/* A file, with where its header and each record end, and how many packets come up to there. */
struct sample {
    struct file file;
    size_t ends[MAX_RECORDS], packets[MAX_RECORDS];
    size_t count;
};

static void mark(struct sample *sample, size_t packets)
{
    sample->ends[sample->count] = sample->file.size;
    sample->packets[sample->count++] = packets;
}

static struct sample pcap_sample(bool big_endian)
{
    struct sample sample = {.file.big_endian = big_endian};

    pcap_header(&sample.file, PCAP_NANOSECONDS, 65535, 1);
    mark(&sample, 0);
    for (uint32_t i = 1; i <= 4; i++) {
        pcap_record(&sample.file, i, i, 20 + i);
        mark(&sample, i);
    }
    return sample;
}

static struct sample pcapng_sample(bool big_endian)
{
    struct sample sample = {0};
    struct file *file = &sample.file;

    for (size_t packets = 0; packets < 6; big_endian = !big_endian) {
        file->big_endian = big_endian;
        section_block(file);
        mark(&sample, packets);
        begin_interface(file, 1, 0);
        text_option(file, 2, "eth0");
        number_option(file, 9, 9, 1);
        end_block(file);
        mark(&sample, packets);
        packet_block(file, 0, 1, 21);
        mark(&sample, ++packets);
        begin_packet(file, 0, 2, 22);
        number_option(file, 4, 1, 8);
        end_block(file);
        mark(&sample, ++packets);
        begin_block(file, 3);
        put_number(file, 23, 4);
        put_payload(file, 23);
        end_block(file);
        mark(&sample, ++packets);
        begin_statistics(file, 0);
        number_option(file, 5, 1, 8);
        end_block(file);
        mark(&sample, packets);
    }
    return sample;
}

static void for_each_sample(void (*check)(struct sample *))
{
    for (int kind = 0; kind < 4; kind++) {
        struct sample sample = (kind & 2 ? pcapng_sample : pcap_sample)(kind & 1);

        check(&sample);
        free_file(&sample.file);
    }
}

static void check_cut(const struct sample *sample, size_t size, struct reading got)
{
    size_t last = 0;
    char place[64];

    if (size < sample->ends[0]) {
        cr_assert(!got.opened && *got.message, "cut to %zu", size);
        return;
    }
    while (last + 1 < sample->count && sample->ends[last + 1] <= size)
        last++;
    if (sample->ends[last] == size) {
        assert_complete(&got, sample->packets[last]);
        return;
    }
    assert_damaged(&got, sample->packets[last], "cut short");
    snprintf(place, sizeof place, "at byte %zu, after %zu packet", sample->ends[last],
             sample->packets[last]);
    assert_contains(got.message, place);
}

static void cut_everywhere(struct sample *sample)
{
    for (size_t size = 0; size <= sample->file.size; size++) {
        check_cut(sample, size, read_bytes(sample->file.data, size));
        check_cut(sample, size, read_piped(sample->file.data, size));
    }
}

Test(damage, every_format_cut_at_every_length)
{
    for_each_sample(cut_everywhere);
}

static void cut_compressed_everywhere(struct sample *sample)
{
    size_t total = sample->packets[sample->count - 1];

    for (enum codec codec = 0; codec < CODEC_COUNT; codec++) {
        struct file packed = {0};
        size_t most = 0;

        put_compressed(&packed, codec, sample->file.data, sample->file.size);
        for (size_t size = 0; size < packed.size; size++) {
            struct reading got = read_bytes(packed.data, size);

            cr_assert_geq(got.count, most);
            most = got.count;
            if (got.opened)
                assert_damaged(&got, most, "data is cut short");
            else
                cr_assert_str_not_empty(got.message);
        }
        cr_assert_eq(most, total, "only the checksum was cut");
        free_file(&packed);
    }
}

Test(damage, every_compressed_format_cut_at_every_length)
{
    for_each_sample(cut_compressed_everywhere);
}

static void corrupt_everywhere(struct sample *sample)
{
    for (size_t at = 0, whole = 0; at < sample->file.size; at++) {
        whole += sample->ends[whole] <= at;
        for (unsigned flip = 0x04; flip <= 0x80; flip <<= 5) {
            sample->file.data[at] ^= flip;
            struct reading got = read_bytes(sample->file.data, sample->file.size);
            sample->file.data[at] ^= flip;

            cr_assert_geq(got.intact, whole ? sample->packets[whole - 1] : 0, "byte %zu", at);
            cr_assert(got.state == ROCE_SOURCE_COMPLETE || *got.message);
        }
    }
}

Test(damage, a_corrupt_byte_loses_nothing_before_it)
{
    for_each_sample(corrupt_everywhere);
}

Test(damage, unusable_paths)
{
    static const char *const cases[][2] = {
        {PCAPS "/absent.pcap", "/absent.pcap: No such file or directory"},
        {PCAPS, "/pcaps: is a directory"},
        {PCAPS "/lab/expected.json", "not a pcap or pcapng file: it looks like text"},
    };

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct reading got =
            read_paths((const char *[]){PCAPS "/lab/cm_rping.pcap", cases[i][0]}, 2, NULL);
        assert_refused(&got, cases[i][1]);
    }
}

Test(damage, foreign_files_are_named)
{
    uint8_t archive[1024] = {[257] = 'u', 's', 't', 'a', 'r'};
    struct file file = {0};
    struct reading got = read_bytes((const uint8_t *)"\3757zXZ\0\0", 7);

    assert_refused(&got, "xz -dc");
    got = read_piped((const uint8_t *)"\3757zXZ\0\0", 7);
    assert_refused(&got, "xz -dc");
    put_compressed(&file, GZIP, archive, sizeof archive);
    got = read_file(&file);
    assert_refused(&got, "once decompressed: it looks like a tar archive");
    put_compressed(&file, ZSTD, archive, 0);
    got = read_file(&file);
    assert_refused(&got, "is empty once decompressed");
    got = read_bytes(archive, 100);
    assert_refused(&got,
                   ": not a pcap or pcapng file; if Wireshark opens it, convert it with: editcap");
}

Test(damage, other_capture_formats_get_the_line_that_converts_them)
{
    static const uint8_t erf[32] = {
        [7] = 0x65, [8] = 2, [11] = 16, [23] = 0x65, [24] = 2, [27] = 16};
    char folder[] = "/tmp/rocescope-foreign-XXXXXX";
    struct stored stored = store(erf, sizeof erf);

    cr_assert(mkdtemp(folder) && chdir(folder) == 0 && symlink(stored.path, "-it's a.erf") == 0);
    struct reading got = read_paths(&(const char *){"-it's a.erf"}, 1, NULL);
    cr_assert(unlink("-it's a.erf") == 0 && chdir("/") == 0 && rmdir(folder) == 0);
    assert_refused(&got, "an ERF capture; convert it with: "
                         "editcap -F pcapng './-it'\\''s a.erf' converted.pcapng");

    got = read_piped((const uint8_t *)"snoop\0\0\0\0\0\0\2", 12);
    assert_refused(&got,
                   "a snoop capture; convert it with: editcap -F pcapng FILE converted.pcapng");
}

Test(damage, unknown_versions_are_refused)
{
    struct file file = pcap_of(1, 60, 1, 1);

    file.data[4] = 3;
    struct reading got = read_file(&file);
    assert_refused(&got, "pcap version 3.4 is not supported");

    section_block(&file);
    file.data[12] = 2;
    got = read_file(&file);
    assert_refused(&got, "pcapng version 2.0 is not supported");
}

Test(damage, zeros_after_a_crash_are_no_packets)
{
    static const uint8_t zeros[4096];
    struct sample samples[] = {pcap_sample(false), pcapng_sample(false)};

    for (size_t i = 0; i < ROCE_COUNT(samples); i++) {
        put_bytes(&samples[i].file, zeros, sizeof zeros);
        struct reading got = read_file(&samples[i].file);
        assert_damaged(&got, samples[i].packets[samples[i].count - 1], "zeros stand where");
    }
}

Test(damage, pcap_files_joined_with_cat)
{
    struct file file = pcap_of(3, 60, 1, 1);

    pcap_header(&file, PCAP_MICROSECONDS, 65535, 1);
    pcap_record(&file, 9, 0, 60);
    struct reading got = read_file(&file);
    assert_damaged(&got, 3, "a second pcap file starts");
}

Test(damage, packet_on_an_unknown_interface)
{
    struct file file = {0};

    section_block(&file);
    interface_block(&file, 1);
    packet_block(&file, 0, 1, 60);
    packet_block(&file, 1, 1, 60);
    struct reading got = read_file(&file);
    assert_damaged(&got, 1, "names interface 1");
}

Test(limits, largest_record)
{
    struct file file = {0};

    pcap_header(&file, PCAP_MICROSECONDS, UINT32_MAX, 1);
    pcap_record(&file, 1, 0, 60);
    pcap_record(&file, 1, 0, ROCE_MAX_RECORD_BYTES);
    pcap_record(&file, 1, 0, 60);
    pcap_record_header(&file, 1, 0, ROCE_MAX_RECORD_BYTES + 1, 0);
    struct reading got = read_piped(file.data, file.size);
    assert_damaged(&got, 3, "claims 16777217 bytes, and the limit is 16777216");
    got = read_file(&file);
    assert_damaged(&got, 3, "claims 16777217 bytes");

    file = pcap_of(2, 60, 1, 1);
    pcap_record(&file, 1, 0, 262145);
    got = read_file(&file);
    assert_damaged(&got, 2, "the limit is 262144");

    section_block(&file);
    put_number(&file, 6, 4);
    put_number(&file, 0xFFFFFFFC, 8);
    got = read_file(&file);
    assert_damaged(&got, 0, "the limit is 16777216");
}

Test(limits, interfaces)
{
    struct file file = {0};

    section_block(&file);
    for (uint32_t i = 0; i <= ROCE_MAX_INTERFACES; i++) {
        interface_block(&file, 1);
        packet_block(&file, i, i, 60);
    }
    struct reading got = read_file(&file);
    assert_damaged(&got, ROCE_MAX_INTERFACES, "more than 1024 interfaces");
}

Test(limits, paths)
{
    static const char *paths[ROCE_MAX_INTERFACES + 1] = {"-", "-"};
    struct reading got = read_paths(paths, 2, NULL);

    assert_refused(&got, "standard input can be read only once");
    got = read_paths(paths, 0, NULL);
    assert_refused(&got, "no capture file");
    got = read_paths(paths, ROCE_COUNT(paths), NULL);
    assert_refused(&got, "the limit is 1024");
}
