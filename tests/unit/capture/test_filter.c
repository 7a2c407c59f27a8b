/* BPF filters over one link type and several. */
#include "reading.h"

static void ip_packet(struct file *file, uint32_t interface, size_t link_bytes, uint8_t protocol)
{
    uint8_t frame[60] = {[12] = 0x08};

    frame[link_bytes] = 0x45;
    frame[link_bytes + 9] = protocol;
    begin_packet(file, interface, 1, sizeof frame);
    memcpy(file->data + file->size - sizeof frame, frame, sizeof frame);
    end_block(file);
}

/* TCP then UDP on Ethernet, and the same on an interface that appears later. */
static struct file two_links(uint16_t second_link_type)
{
    struct file file = {0};

    section_block(&file);
    interface_block(&file, ROCE_LINK_ETHERNET);
    ip_packet(&file, 0, 14, 6);
    ip_packet(&file, 0, 14, 17);
    interface_block(&file, second_link_type);
    ip_packet(&file, 1, 0, 6);
    ip_packet(&file, 1, 0, 17);
    return file;
}

Test(filter, each_link_type_gets_its_own_program)
{
    struct file file = two_links(ROCE_LINK_RAW_IP);
    struct reading got = read_files(&file, 1, "udp");

    cr_assert_eq(got.state, ROCE_SOURCE_COMPLETE);
    cr_assert_eq(got.count, 2);
    cr_assert_eq(got.frames[0].number, 2);
    cr_assert_eq(got.frames[1].number, 4);
}

Test(filter, one_that_cannot_match_is_no_error)
{
    struct file file = two_links(ROCE_LINK_IPV4);
    struct reading got = read_files(&file, 1, "ip6");

    assert_complete(&got, 0);
}

Test(filter, reading_goes_on_past_batches_without_a_match)
{
    struct file file = pcap_of(5000, 60, 1, 1);

    pcap_record(&file, 9999, 0, 500);
    struct reading got = read_files(&file, 1, "greater 400");
    assert_complete(&got, 1);
    cr_assert_eq(got.frames[0].number, 5001);
}

Test(filter, bad_expression)
{
    struct file file = pcap_of(1, 60, 1, 1);
    struct reading got = read_files(&file, 1, "udp port");

    assert_refused(&got, "invalid filter \"udp port\": ");
    assert_contains(got.message, "syntax error");
}

Test(filter, link_type_that_it_cannot_apply_to)
{
    struct file file = {0};

    pcap_header(&file, PCAP_MICROSECONDS, 65535, ROCE_LINK_ERF);
    struct reading got = read_files(&file, 1, "udp");
    assert_refused(&got, "the filter \"udp\" cannot apply to link type");

    file = two_links(ROCE_LINK_INFINIBAND);
    got = read_files(&file, 1, "udp");
    cr_assert_eq(got.state, ROCE_SOURCE_UNUSABLE);
    cr_assert_eq(got.count, 1);
    assert_contains(got.message, "cannot apply to link type");
}
