/* The pcapng writer, read back by the reader, libpcap and tshark. */
#include "capture/writer.h"
#include "reading.h"

#include <errno.h>
#include <pcap/pcap.h>
#include <stdlib.h>

#define TIME (1700000000 * SECOND + 123456789)

static bool write_frame(struct roce_writer *writer, uint16_t interface, uint16_t link_type,
                        uint32_t length, const char *comment)
{
    struct file payload = {0};

    put_payload(&payload, length);
    struct roce_frame frame = {payload.data, TIME + length, 1, length, 1000, link_type, interface};
    bool written = roce_writer_write(writer, &frame, comment);
    int cause = errno;
    free_file(&payload);
    errno = cause;
    return written;
}

static struct stored write_sample(uint16_t second_link_type)
{
    struct stored stored = store(NULL, 0);
    FILE *file = fopen(stored.path, "w");
    struct roce_writer *writer = roce_writer_new(file, "a test", "about the file");
    struct roce_interface port = {.name = "mlx5_0", .bits_per_second = 400 * SECOND, .index = 700};

    roce_writer_describe(writer, &(struct roce_interface){.name = "unused", .drops_known = true});
    roce_writer_describe(writer, &port);
    cr_assert(write_frame(writer, 700, ROCE_LINK_ETHERNET, 61, "the first NAK"));
    cr_assert(write_frame(writer, 3, second_link_type, 62, NULL));
    cr_assert(write_frame(writer, 700, ROCE_LINK_ETHERNET, 64, ""));
    port.drops = 12;
    port.drops_known = true;
    roce_writer_describe(writer, &port);
    cr_assert(roce_writer_finish(writer));
    fclose(file);
    return stored;
}

static int count_with_libpcap(const char *path)
{
    char reason[PCAP_ERRBUF_SIZE];
    pcap_t *pcap = pcap_open_offline(path, reason);
    int count = 0;

    cr_assert_not_null(pcap, "%s", reason);
    while (pcap_next(pcap, &(struct pcap_pkthdr){0}))
        count++;
    pcap_close(pcap);
    return count;
}

Test(writer, round_trip)
{
    struct stored stored = write_sample(ROCE_LINK_INFINIBAND);
    struct reading got = read_to_end(open_path(stored.path));

    assert_complete(&got, 3);
    cr_assert_eq(got.interface_count, 2);
    cr_assert_str_eq(got.interfaces[0].name, "mlx5_0");
    cr_assert_eq(got.interfaces[0].bits_per_second, 400 * SECOND);
    cr_assert_eq(got.interfaces[0].drops, 12);
    cr_assert_not(got.interfaces[1].drops_known);
    cr_assert_eq(got.frames[1].link_type, ROCE_LINK_INFINIBAND);
    cr_assert_eq(got.frames[1].time_ns, TIME + 62);
    cr_assert_eq(got.frames[1].wire_length, 1000);
    cr_assert_eq(got.frames[2].interface, 0);
}

Test(writer, libpcap_and_tshark_read_it)
{
    struct stored stored = write_sample(ROCE_LINK_ETHERNET);
    char text[256] = "";

    cr_assert_eq(count_with_libpcap(stored.path), 3);
    setenv("CAPTURE", stored.path, 1);
    FILE *tshark = popen("tshark -n -r - -c 2 -T fields -e frame.time_epoch -e frame.interface_name"
                         " -e frame.comment <\"$CAPTURE\" 2>/dev/null",
                         "r");
    cr_assert_gt(fread(text, 1, sizeof text - 1, tshark), 0);
    cr_assert_eq(pclose(tshark), 0);
    assert_contains(text, "1700000000.123456850\tmlx5_0\tthe first NAK\n1700000000.123456851\t");
}

Test(writer, no_frames_and_an_overlong_comment)
{
    static char comment[70000];

    memset(comment, 'x', sizeof comment - 1);
    for (int frames = 0; frames < 2; frames++) {
        struct stored stored = store(NULL, 0);
        FILE *file = fopen(stored.path, "w");
        struct roce_writer *writer = roce_writer_new(file, NULL, NULL);

        cr_assert(!frames || write_frame(writer, 0, ROCE_LINK_ETHERNET, 60, comment));
        cr_assert(roce_writer_finish(writer));
        fclose(file);
        cr_assert_eq(count_with_libpcap(stored.path), frames);
    }
}

Test(writer, full_disk)
{
    for (uint32_t length = 60; length <= 60000; length *= 1000) {
        FILE *file = fopen("/dev/full", "w");
        struct roce_writer *writer = roce_writer_new(file, NULL, NULL);

        cr_assert_eq(write_frame(writer, 0, ROCE_LINK_ETHERNET, length, NULL), length == 60);
        bool finished = roce_writer_finish(writer);
        cr_assert(!finished && errno == ENOSPC);
        fclose(file);
    }
}
