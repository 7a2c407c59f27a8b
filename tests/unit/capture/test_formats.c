/* Well-formed pcap and pcapng files in all their variety. */
#include "reading.h"

Test(pcap, both_byte_orders_and_resolutions)
{
    for (int variant = 0; variant < 4; variant++) {
        struct file file = {.big_endian = variant & 1};
        bool nanoseconds = variant & 2;

        pcap_header(&file, nanoseconds ? PCAP_NANOSECONDS : PCAP_MICROSECONDS, 128, 276);
        pcap_record(&file, 1700000000, 123456, 61);
        pcap_record_header(&file, UINT32_MAX, 0, 128, 4170);
        put_payload(&file, 128);
        struct reading got = read_file(&file);

        assert_complete(&got, 2);
        cr_assert_str_eq(got.source.format, "pcap");
        cr_assert_null(got.source.compression);
        cr_assert_eq(got.source.snap_length, 128);
        cr_assert_eq(got.frames[0].time_ns,
                     1700000000 * SECOND + (nanoseconds ? 123456 : 123456000));
        cr_assert_eq(got.frames[1].time_ns, UINT32_MAX * SECOND);
        cr_assert_eq(got.frames[1].number, 2);
        cr_assert_eq(got.frames[1].captured_length, 128);
        cr_assert_eq(got.frames[1].wire_length, 4170);
        cr_assert_eq(got.frames[1].link_type, ROCE_LINK_LINUX_SLL2);
        cr_assert_not(got.interfaces[0].drops_known);
    }
}

Test(pcap, modified_format_has_longer_record_headers)
{
    struct file file = {0};

    pcap_header(&file, 0xA1B2CD34, 65535, 1);
    for (int i = 0; i < 2; i++) {
        pcap_record_header(&file, 1, 0, 60, 60);
        put_number(&file, 0, 8);
        put_payload(&file, 60);
    }
    struct reading got = read_file(&file);
    assert_complete(&got, 2);
}

Test(pcap, link_type_word)
{
    static const uint32_t cases[][2] = {{0x24000001, ROCE_LINK_ETHERNET},
                                        {12, ROCE_LINK_RAW_IP},
                                        {14, ROCE_LINK_RAW_IP},
                                        {242, 242}};

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct file file = {0};

        pcap_header(&file, PCAP_MICROSECONDS, 65535, cases[i][0]);
        pcap_record(&file, 1, 0, 60);
        cr_assert_eq(read_file(&file).frames[0].link_type, cases[i][1]);
    }
}

Test(pcap, sloppy_lengths_are_tolerated)
{
    struct file file = {0};

    pcap_header(&file, PCAP_MICROSECONDS, 64, 1);
    pcap_record(&file, 1, 0, 9000);
    pcap_record(&file, 1, 0, 0);
    pcap_record_header(&file, 1, 0, 60, 0);
    put_payload(&file, 60);
    struct reading got = read_file(&file);

    assert_complete(&got, 3);
    cr_assert_eq(got.frames[2].wire_length, 60);
}

static void erf_record(struct file *file, uint64_t time, uint8_t type, uint8_t lost)
{
    pcap_record_header(file, 5, 1, 16, 16);
    put_number(file, time, 8);
    put_bytes(file, (uint8_t[]){type, 4, 0, 16, 0, lost, 0, 0}, 8);
}

Test(pcap, erf_header_gives_time_and_drops)
{
    struct file file = {0};

    pcap_header(&file, PCAP_MICROSECONDS, 65535, ROCE_LINK_ERF);
    erf_record(&file, UINT64_C(5) << 32 | (UINT64_C(1234) << 32) / SECOND, 21, 3);
    erf_record(&file, UINT64_MAX, 21 | 0x80, 4);
    erf_record(&file, 0, 11, 100); /* no time, and a colour in place of the loss count */
    pcap_record(&file, 6, 0, 15);
    struct reading got = read_file(&file);

    cr_assert_eq(got.frames[0].time_ns, 5 * SECOND + 1234);
    cr_assert_eq(got.frames[1].time_ns, (INT64_C(1) << 32) * SECOND);
    cr_assert_eq(got.frames[2].time_ns, 5 * SECOND + 1000);
    cr_assert_eq(got.frames[3].time_ns, 6 * SECOND);
    cr_assert_eq(got.interfaces[0].drops, 7);
}

Test(pcapng, sections_have_their_own_byte_order_and_interfaces)
{
    struct file file = {0};

    for (int section = 0; section < 2; section++) {
        file.big_endian = section;
        section_block(&file);
        begin_interface(&file, ROCE_LINK_ETHERNET, 128);
        text_option(&file, 3, "a description");
        text_option(&file, 2, "eth10");
        number_option(&file, 8, 400 * SECOND, 8);
        end_block(&file);
        packet_block(&file, 0, 1, 61);
        begin_interface(&file, ROCE_LINK_INFINIBAND, 256);
        text_option(&file, 3, "port 2");
        number_option(&file, 17, 100 * SECOND, 8);
        end_block(&file);
        packet_block(&file, 0, 2, 62);
        packet_block(&file, 1, 3, 63);
    }
    struct reading got = read_file(&file);

    assert_complete(&got, 6);
    cr_assert_str_eq(got.source.format, "pcapng");
    cr_assert_eq(got.source.snap_length, 256);
    cr_assert_eq(got.interface_count, 4);
    for (size_t section = 0; section < 2; section++) {
        const struct roce_frame *last = &got.frames[3 * section + 2];

        cr_assert_str_eq(got.interfaces[2 * section].name, "eth10");
        cr_assert_eq(got.interfaces[2 * section].bits_per_second, 400 * SECOND);
        cr_assert_str_eq(got.interfaces[2 * section + 1].name, "port 2");
        cr_assert_eq(got.interfaces[2 * section + 1].bits_per_second, 100 * SECOND);
        cr_assert_eq(last->interface, 2 * section + 1);
        cr_assert_eq(last->link_type, ROCE_LINK_INFINIBAND);
        cr_assert_eq(last->time_ns, 3000);
        cr_assert_eq(last->number, 3 * section + 3);
    }
}

Test(pcapng, any_resolution_and_offset)
{
    static const struct {
        uint8_t resolution;
        int64_t offset;
        uint64_t ticks;
        int64_t time_ns;
    } cases[] = {
        {0, 0, 7, 7 * SECOND},
        {3, 0, 1500, 1500000000},
        {9, 0, 1700000000123456789, 1700000000123456789},
        {12, 1700000000, 1234567891234, 1700000001234567891},
        {28, 0, UINT64_MAX, 1},
        {127, 0, UINT64_MAX, 0},
        {0x80 | 10, 0, 1025, SECOND + 976562},
        {0x80 | 32, 0, UINT64_C(3) << 31, 1500000000},
        {0x80 | 40, 0, (UINT64_C(2) << 40) - 1, 2 * SECOND - 1},
        {0x80 | 64, 0, UINT64_C(1) << 62, SECOND / 4},
        {0xFF, 3, UINT64_MAX, 3 * SECOND},
        {6, -10, 11000001, SECOND + 1000},
        {6, -10, 1, 0},
        {0, INT64_MIN, 5, 0},
        {0, INT64_MAX, UINT64_MAX, ROCE_TIME_MAX},
        {0, 0, UINT64_MAX, ROCE_TIME_MAX},
        {6, 0, UINT64_MAX, ROCE_TIME_MAX},
        {9, 0, ROCE_TIME_MAX + 1, ROCE_TIME_MAX},
    };

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct file file = {.big_endian = i % 2};

        section_block(&file);
        begin_interface(&file, 1, 0);
        number_option(&file, 9, cases[i].resolution, 1);
        number_option(&file, 14, (uint64_t)cases[i].offset, 8);
        end_block(&file);
        packet_block(&file, 0, cases[i].ticks, 60);
        cr_assert_eq(read_file(&file).frames[0].time_ns, cases[i].time_ns, "case %zu", i);
    }
}

Test(pcapng, simple_and_obsolete_packet_blocks)
{
    struct file file = {.big_endian = true};

    section_block(&file);
    begin_interface(&file, 1, 61);
    end_block(&file);
    interface_block(&file, ROCE_LINK_RAW_IP);
    begin_packet(&file, 1 << 16 | 9, 77, 42); /* interface 1, 9 drops */
    file.data[file.block_start + 3] = 2;
    end_block(&file);
    begin_block(&file, 3);
    put_number(&file, 1000, 4);
    put_payload(&file, 61);
    end_block(&file);
    struct reading got = read_file(&file);

    assert_complete(&got, 2);
    cr_assert_eq(got.frames[0].link_type, ROCE_LINK_RAW_IP);
    cr_assert_eq(got.interfaces[1].drops, 9);
    cr_assert_eq(got.frames[1].captured_length, 61);
    cr_assert_eq(got.frames[1].wire_length, 1000);
    cr_assert_eq(got.frames[1].time_ns, 77000);
}

Test(pcapng, drop_counts)
{
    struct file file = {0};

    section_block(&file);
    for (int i = 0; i < 4; i++)
        interface_block(&file, 1);
    for (int i = 0; i < 3; i++) {
        begin_packet(&file, 0, 1, 61);
        text_option(&file, 1, "a comment");
        number_option(&file, 4, 5, 8);
        end_block(&file);
    }
    static const uint64_t statistics[][3] = {
        {0, 10, 0}, {1, 1, 2}, {1, 30, 4}, {2, 0, 0}, {9, 1, 1}};
    for (size_t i = 0; i < ROCE_COUNT(statistics); i++) {
        begin_statistics(&file, statistics[i][0]);
        number_option(&file, 5, statistics[i][1], 8);
        number_option(&file, 7, statistics[i][2], 8);
        end_block(&file);
    }
    struct reading got = read_file(&file);

    assert_complete(&got, 3);
    cr_assert_eq(got.interfaces[0].drops, 15);
    cr_assert_eq(got.interfaces[1].drops, 34);
    cr_assert(got.interfaces[2].drops_known && got.interfaces[2].drops == 0);
    cr_assert_not(got.interfaces[3].drops_known);
}

Test(pcapng, frames_are_numbered_as_in_wireshark)
{
    /* Name resolution, secrets and unknown blocks take no number; journal and custom blocks do. */
    static const uint32_t others[] = {4, 10, 0x12345, 9, 0xBAD, 0x40000BAD};
    static const uint64_t numbers[] = {1, 2, 3, 5, 7, 9};
    struct file file = {0};

    section_block(&file);
    interface_block(&file, 1);
    for (size_t i = 0; i < ROCE_COUNT(others); i++) {
        begin_block(&file, others[i]);
        put_number(&file, 0, 8);
        end_block(&file);
        packet_block(&file, 0, i, 60);
    }
    struct reading got = read_file(&file);

    assert_complete(&got, ROCE_COUNT(numbers));
    for (size_t i = 0; i < ROCE_COUNT(numbers); i++)
        cr_assert_eq(got.frames[i].number, numbers[i]);
}

Test(pcapng, long_name_is_cut_between_characters)
{
    struct file file = {0};
    char name[101] = "";

    for (size_t i = 0; i < 100; i++)
        name[i] = "\xC3\xA9"[i % 2];
    section_block(&file);
    begin_interface(&file, 1, 0);
    text_option(&file, 2, name);
    end_block(&file);
    struct reading got = read_file(&file);

    assert_complete(&got, 0);
    cr_assert_eq(strlen(got.interfaces[0].name), ROCE_INTERFACE_NAME_SIZE - 2);
}
