/* A packet field by field, straight from the dissector's table. */
#include "dissector/fields.h"
#include "report/json.h"
#include "report/packet.h"

#define GROUP_INDENT 7
#define FIELD_INDENT 11
#define LABEL_WIDTH  32

/* Many JSON readers hold every number in a double. */
#define EXACT_JSON_BITS 53

static void print_group(void *printer, const struct roce_group_span *span)
{
    roce_print_spaces(printer, GROUP_INDENT);
    roce_print(printer, span->group->label);
    roce_print_char(printer, '\n');
}

static void print_field(void *printer, const struct roce_value *value)
{
    size_t length = strlen(value->field->label);
    roce_print_spaces(printer, FIELD_INDENT);
    roce_print(printer, value->field->label);
    roce_print_spaces(printer, length < LABEL_WIDTH ? LABEL_WIDTH - length : 1);
    roce_print(printer, roce_value_text(value).text);
    roce_print_char(printer, '\n');
}

void roce_print_fields(struct roce_printer *printer, const struct roce_packet *packet)
{
    roce_walk_fields(packet, &(struct roce_field_visitor){print_group, print_field, printer});
}

static void write_bytes(struct roce_printer *printer, const struct roce_value *value)
{
    roce_json_raw(printer, value->field->name, "\"");
    for (size_t i = 0; i < value->length; i++)
        roce_print_hex(printer, value->bytes[i], 2);
    roce_print(printer, "\",");
}

static void write_value(struct roce_printer *printer, const struct roce_value *value)
{
    const struct roce_field *field = value->field;
    bool is_number = field->type == ROCE_FIELD_DECIMAL ||
                     (field->type == ROCE_FIELD_HEX && field->bit_width <= EXACT_JSON_BITS);
    if (is_number)
        roce_json_uint(printer, field->name, value->number);
    else if (field->type == ROCE_FIELD_FLAG)
        roce_json_bool(printer, field->name, value->number);
    else if (field->type == ROCE_FIELD_BYTES)
        write_bytes(printer, value);
    else
        roce_json_name(printer, field->name, roce_value_bare_text(value).text);
}

/* One walk writes the groups that occur once, and one more each group that repeats. */
struct json_walk {
    struct roce_printer *printer;
    const struct roce_group *repeating; /* or NULL */
    bool saw_repeating;
    size_t elements;
};

static void open_group(void *context, const struct roce_group_span *span)
{
    struct json_walk *walk = context;
    walk->saw_repeating |= span->group->repeats;
    if (span->group != walk->repeating)
        return;
    if (walk->elements++ == 0)
        roce_json_array(walk->printer, span->group->name);
    else
        roce_json_end_object(walk->printer);
    roce_json_object(walk->printer, NULL);
}

static void write_field(void *context, const struct roce_value *value)
{
    const struct json_walk *walk = context;
    if (walk->repeating ? value->group == walk->repeating : !value->group->repeats)
        write_value(walk->printer, value);
}

/* Returns whether the packet has a group that repeats. */
static bool walk_as_json(struct roce_printer *printer, const struct roce_packet *packet,
                         const struct roce_group *repeating)
{
    struct json_walk walk = {.printer = printer, .repeating = repeating};
    roce_walk_fields(packet, &(struct roce_field_visitor){open_group, write_field, &walk});
    if (walk.elements > 0) {
        roce_json_end_object(printer);
        roce_json_end_array(printer);
    }
    return walk.saw_repeating;
}

void roce_json_fields(struct roce_printer *printer, const char *key,
                      const struct roce_packet *packet)
{
    roce_json_object(printer, key);
    if (walk_as_json(printer, packet, NULL))
        for (size_t i = 0; i < roce_group_count; i++)
            if (roce_groups[i].repeats)
                walk_as_json(printer, packet, &roce_groups[i]);
    roce_json_end_object(printer);
}
