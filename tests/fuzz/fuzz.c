#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "dissector/fields.h"
#include "report/packet.h"

void fuzz_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

void require_same_text(const char *first_label, const char *first, const char *second_label,
                       const char *second)
{
    enum {
        CONTEXT = 300
    };
    size_t at = 0;

    while (first[at] && first[at] == second[at])
        at++;
    if (first[at] == second[at])
        return;
    at -= ROCE_MIN(at, CONTEXT);
    fprintf(stderr, "%s:\n%.*s\n%s:\n%.*s\n", first_label, 2 * CONTEXT, first + at, second_label,
            2 * CONTEXT, second + at);
    fuzz_fail(__FILE__, __LINE__, "the texts are the same");
}

uint8_t take_byte(struct input *input)
{
    if (!input->size)
        return 0;
    input->size--;
    return *input->data++;
}

uint32_t take_number(struct input *input, unsigned bytes)
{
    uint32_t number = 0;

    while (bytes--)
        number = number << 8 | take_byte(input);
    return number;
}

struct input take_bytes(struct input *input, size_t at_most)
{
    struct input taken = {input->data, ROCE_MIN(at_most, input->size)};

    input->data += taken.size;
    input->size -= taken.size;
    return taken;
}

const uint16_t raw_link_types[RAW_LINK_TYPES] = {
    ROCE_LINK_ETHERNET, ROCE_LINK_RAW_IP,     ROCE_LINK_LINUX_SLL,  ROCE_LINK_ERF, ROCE_LINK_IPV4,
    ROCE_LINK_IPV6,     ROCE_LINK_INFINIBAND, ROCE_LINK_LINUX_SLL2, UINT16_MAX,
};

struct roce_frame take_frame(struct input *input)
{
    uint16_t link_type = raw_link_types[take_byte(input) % RAW_LINK_TYPES];
    uint32_t cut = take_number(input, 2);
    struct input bytes = take_bytes(input, take_number(input, 2));

    return (struct roce_frame){
        .data = bytes.data,
        .number = 1,
        .captured_length = (uint32_t)bytes.size,
        .wire_length = cut == UINT16_MAX ? UINT32_MAX : (uint32_t)bytes.size + cut,
        .link_type = link_type,
    };
}

int64_t delay_of(uint8_t code)
{
    return code ? (int64_t)(8 + code % 8) << (code / 8 + 3) : 0;
}

int64_t time_after(int64_t now_ns, uint8_t code)
{
    static const int64_t leaps[256 - FIRST_LEAP] = {-1,
                                                    -10000,
                                                    -10000000,
                                                    -10000000000,
                                                    INT64_C(1) << 53,
                                                    -(INT64_C(1) << 53),
                                                    -ROCE_TIME_MAX,
                                                    ROCE_TIME_MAX};

    now_ns += code < FIRST_LEAP ? delay_of(code) : leaps[code - FIRST_LEAP];
    return ROCE_MIN(ROCE_MAX(now_ns, 0), ROCE_TIME_MAX);
}

uint8_t *exact_copy(const uint8_t *bytes, size_t size)
{
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): no byte of it may be read */
    uint8_t *copy = malloc(size);

    REQUIRE(copy);
    return memcpy(copy, bytes, size);
}

static void check_span(const struct roce_frame *frame, uint32_t offset, uint32_t length)
{
    REQUIRE((uint64_t)offset + length <= frame->captured_length);
}

static void check_group(void *frame, const struct roce_group_span *span)
{
    check_span(frame, span->offset, span->length);
}

static void check_field(void *frame, const struct roce_value *value)
{
    check_span(frame, value->offset, value->length);
    REQUIRE(value->field >= value->group->fields &&
            value->field < value->group->fields + value->group->field_count);
}

void show_packet(const struct roce_packet *packet, const struct roce_verdict *verdict)
{
    static struct roce_printer printer;
    static char text[1 << 16];
    struct roce_dump_style style = {.fields = true};
    struct roce_frame frame = packet->frame;

    roce_walk_fields(packet, &(struct roce_field_visitor){check_group, check_field, &frame});
    roce_printer_to_string(&printer, text, sizeof text);
    roce_dump_text(&printer, &style, packet, verdict);
    roce_dump_json(&printer, &style, packet, verdict);
    roce_printer_flush(&printer);

    /* Bytes from a packet must never reach a terminal as they are. */
    static const char controls[] = "\001\002\003\004\005\006\a\b\t\v\f\r\016\017\020\021\022\023"
                                   "\024\025\026\027\030\031\032\033\034\035\036\037\177";
    REQUIRE(!strpbrk(text, controls));
}
