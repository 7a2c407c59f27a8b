/* The reader against libpcap, on every capture at hand. */
#include "reading.h"

#include <glob.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <unistd.h>

static bool same_frame(const struct roce_frame *frame, pcap_t *pcap)
{
    struct pcap_pkthdr *header;
    const uint8_t *data;

    if (pcap_next_ex(pcap, &header, &data) != 1)
        return false;
    int link_type = pcap_datalink(pcap) == DLT_RAW ? ROCE_LINK_RAW_IP : pcap_datalink(pcap);
    int64_t time_error = llabs(header->ts.tv_sec * SECOND + header->ts.tv_usec - frame->time_ns);
    /* libpcap gives the microseconds of the record around an ERF header. */
    int64_t tolerance = link_type == ROCE_LINK_ERF ? 1000 : 0;

    return frame->link_type == link_type && time_error <= tolerance &&
           frame->captured_length == header->caplen && frame->wire_length == header->len &&
           memcmp(frame->data, data, header->caplen) == 0;
}

static void compare(const char *path)
{
    char reason[PCAP_ERRBUF_SIZE];
    struct roce_reader *reader = open_path(path);
    struct roce_batch *batch = roce_batch_new();
    size_t count = 0;
    size_t same = 0;

    setenv("CAPTURE", path, 1);
    FILE *plain = popen("zstd -dcf <\"$CAPTURE\"", "r"); /* -f passes other data through */
    pcap_t *pcap = pcap_fopen_offline_with_tstamp_precision(fdopen(dup(fileno(plain)), "r"),
                                                            PCAP_TSTAMP_PRECISION_NANO, reason);
    cr_assert_not_null(pcap, "%s: %s", path, reason);
    while (roce_reader_read(reader, batch))
        for (size_t i = 0; i < batch->count; i++)
            same += batch->frames[i].number == ++count && same_frame(&batch->frames[i], pcap);

    cr_expect(count > 0 && same == count, "%s: %zu of %zu frames agree", path, same, count);
    cr_expect_eq(roce_reader_state(reader), ROCE_SOURCE_COMPLETE, "%s", path);
    cr_expect_eq(pcap_next_ex(pcap, &(struct pcap_pkthdr *){0}, &(const uint8_t *){0}),
                 PCAP_ERROR_BREAK, "%s: libpcap has more", path);
    pcap_close(pcap);
    cr_expect_eq(pclose(plain), 0);
    roce_batch_free(batch);
    roce_reader_close(reader);
}

static void compare_all(void)
{
    glob_t found;

    cr_assert_eq(glob("*/*.pcap*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        compare(found.gl_pathv[i]);
    globfree(&found);
}

Test(libpcap, agrees_on_the_samples)
{
    cr_assert_eq(chdir(PCAPS), 0);
    compare_all();
}

Test(libpcap, agrees_on_the_extra_captures)
{
    if (chdir(EXTRA_CAPTURES) != 0)
        cr_skip_test("there is no %s", EXTRA_CAPTURES);
    compare_all();
}
