/*
 * Every value is followed by a comma, which the closing bracket takes back. The functions write
 * their value in any case, and return whether it differs from its default.
 */
#include "encode.h"

#include <inttypes.h>

#include "format.h"

typedef bool value_encoder(struct roce_array *text, const struct shape *shape, const void *value,
                           size_t size);
typedef bool field_encoder(struct roce_array *text, const struct field *field, const char *record);

static value_encoder put_value;
static field_encoder put_field;

static void put_bytes(struct roce_array *text, const char *bytes, size_t length)
{
    while (text->capacity - text->count < length) {
        if (!roce_array_grow(text, 1))
            return;
    }
    memcpy((char *)text->items + text->count, bytes, length);
    text->count += length;
}

static void put(struct roce_array *text, const char *string)
{
    put_bytes(text, string, strlen(string));
}

static void put_closing(struct roce_array *text, const char *closing)
{
    if (text->count && ((char *)text->items)[text->count - 1] == ',')
        text->count--;
    put(text, closing);
}

static void put_key(struct roce_array *text, const char *key)
{
    put(text, "\"");
    put(text, key);
    put(text, "\":");
}

static void put_string(struct roce_array *text, const char *plain)
{
    put(text, "\"");
    put(text, plain);
    put(text, "\",");
}

static void put_integer(struct roce_array *text, int64_t number)
{
    char digits[ROCE_UINT_DIGITS + 2] = "-";
    char *end =
        roce_format_uint(digits + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);

    *end++ = ',';
    put_bytes(text, digits, (size_t)(end - digits));
}

/* Takes back what was written from `start` on, unless it tells something. */
static bool keep_if(struct roce_array *text, size_t start, bool tells)
{
    if (!tells)
        text->count = start;
    return tells;
}

/* A capture can state absurd numbers, and those must not make the whole summary unreadable. */
static int64_t within_range(const struct shape *shape, const void *value, size_t size)
{
    int64_t number = roce_shape_load(shape, value, size);

    return ROCE_MIN(ROCE_MAX(number, shape->least), shape->most);
}

static bool put_number(struct roce_array *text, const struct shape *shape, const void *value,
                       size_t size)
{
    int64_t number = within_range(shape, value, size);

    if (shape->form == FORM_FLAG)
        put(text, number ? "true," : "false,");
    else
        put_integer(text, number);
    return number != shape->absent;
}

static bool put_bits(struct roce_array *text, const struct shape *shape, const void *value,
                     size_t size)
{
    uint64_t bits = (uint64_t)roce_shape_load(shape, value, size);
    char hex[sizeof "0x" + 2 * sizeof bits];

    snprintf(hex, sizeof hex, "0x%" PRIx64, bits);
    put_string(text, hex);
    return bits != 0;
}

/* Always written, so that no summary depends on which member of an enum is the first. */
static bool put_name(struct roce_array *text, const struct shape *shape, const void *value,
                     size_t size)
{
    size_t index = (size_t)roce_shape_load(shape, value, size);

    put_string(text, index < shape->count && shape->names[index] ? shape->names[index] : "");
    return true;
}

static bool put_name_set(struct roce_array *text, const struct shape *shape, const void *value,
                         size_t size)
{
    uint64_t bits = (uint64_t)roce_shape_load(shape, value, size);

    put(text, "[");
    for (size_t bit = 0; bit < shape->count; bit++) {
        if (bits >> bit & 1)
            put_string(text, shape->names[bit]);
    }
    put_closing(text, "],");
    return bits != 0;
}

static void put_kind(struct roce_array *text, enum roce_finding_kind kind)
{
    const struct roce_finding_type *type = &roce_finding_types[kind];

    put(text, "\"");
    put(text, type->id);
    if (type->cause) {
        put(text, ":");
        put(text, type->cause);
    }
    put(text, "\",");
}

static bool put_finding(struct roce_array *text, const struct shape *shape, const void *value,
                        size_t size)
{
    put_kind(text, (enum roce_finding_kind)roce_shape_load(shape, value, size));
    return true;
}

static bool put_finding_set(struct roce_array *text, const struct shape *shape, const void *value,
                            size_t size)
{
    const roce_finding_set *set = value;

    (void)shape, (void)size;
    put(text, "[");
    ROCE_FOR_EACH_KIND(kind, *set)
        put_kind(text, kind);
    put_closing(text, "],");
    return roce_findings_any(*set);
}

static bool put_address(struct roce_array *text, const struct shape *shape, const void *value,
                        size_t size)
{
    (void)shape, (void)size;
    put_string(text, roce_address_text(value).text);
    return !roce_address_equal(value, &(struct roce_address){{0}});
}

/* A name may hold any bytes, and a JSON string cannot. So it is escaped as in a URL. */
static bool put_text(struct roce_array *text, const struct shape *shape, const void *value,
                     size_t size)
{
    const uint8_t *bytes = *(const uint8_t *const *)value;

    (void)shape, (void)size;
    put(text, "\"");
    for (size_t i = 0; bytes && bytes[i] && i < SUMMARY_TEXT_BYTES; i++) {
        char piece[sizeof "%FF"] = {(char)bytes[i]};

        if (bytes[i] < ' ' || bytes[i] > '~' || strchr("\"\\%", bytes[i]))
            snprintf(piece, sizeof piece, "%%%02X", bytes[i]);
        put(text, piece);
    }
    put(text, "\",");
    return bytes != NULL;
}

static bool put_fields(struct roce_array *text, const struct shape *shape, const void *record)
{
    bool tells = false;

    for (size_t i = 0; i < shape->count; i++) {
        size_t start = text->count;

        put_key(text, shape->fields[i].key);
        tells |= keep_if(text, start, put_field(text, &shape->fields[i], record));
    }
    return tells;
}

static bool put_record(struct roce_array *text, const struct shape *shape, const void *value,
                       size_t size)
{
    (void)size;
    put(text, "{");
    bool tells = put_fields(text, shape, value);
    put_closing(text, "},");
    return tells;
}

/* Zeros are written too. What is left out is unknown, as a later release's counter must be. */
static bool put_metrics(struct roce_array *text, const struct shape *shape, const void *value,
                        size_t size)
{
    const struct roce_counters *counters = value;

    (void)size;
    put(text, "{");
    for (const struct roce_metric *it = roce_metrics; it < roce_metrics + roce_metric_count; it++) {
        if (counters->unknown & ROCE_METRIC_BIT_AT(it->offset))
            continue;
        put_key(text, it->key);
        put_value(text, &as_number, (const char *)value + it->offset, sizeof(uint64_t));
    }
    put_fields(text, shape, value);
    put_closing(text, "},");
    return true;
}

static bool put_value(struct roce_array *text, const struct shape *shape, const void *value,
                      size_t size)
{
    static value_encoder *const encoders[FORM_COUNT] = {
        [FORM_NUMBER] = put_number,
        [FORM_FLAG] = put_number,
        [FORM_BITS] = put_bits,
        [FORM_NAME] = put_name,
        [FORM_NAME_SET] = put_name_set,
        [FORM_FINDING] = put_finding,
        [FORM_FINDING_SET] = put_finding_set,
        [FORM_ADDRESS] = put_address,
        [FORM_TEXT] = put_text,
        [FORM_RECORD] = put_record,
        [FORM_METRICS] = put_metrics,
    };

    return encoders[shape->form](text, shape, value, size);
}

static bool put_item(struct roce_array *text, const struct field *field, const char *record,
                     size_t index)
{
    return put_value(text, field->shape, record + field->offset + index * field->size, field->size);
}

static bool put_one(struct roce_array *text, const struct field *field, const char *record)
{
    return put_item(text, field, record, 0);
}

static bool put_array(struct roce_array *text, const struct field *field, const char *record)
{
    put(text, "[");

    size_t start = text->count;
    size_t end = start;
    for (size_t i = 0; i < field->room; i++) {
        if (put_item(text, field, record, i))
            end = text->count;
    }
    text->count = end;
    put_closing(text, "],");
    return end > start;
}

static bool put_list(struct roce_array *text, const struct field *field, const char *record)
{
    int64_t count = roce_shape_load(&as_number, record + field->count_offset, field->count_size);

    put(text, "[");
    for (size_t i = 0; i < (size_t)count; i++)
        put_item(text, field, record, i);
    put_closing(text, "],");
    return count > 0;
}

static bool put_keyed(struct roce_array *text, const struct field *field, const char *record)
{
    bool tells = false;

    put(text, "{");
    for (size_t i = 0; i < field->keys->count; i++) {
        size_t start = text->count;

        put_key(text, field->keys->names[i]);
        tells |= keep_if(text, start, put_item(text, field, record, i));
    }
    put_closing(text, "},");
    return tells;
}

static bool put_column(struct roce_array *text, const struct field *column,
                       const struct roce_trail *trail)
{
    int64_t previous = 0;
    bool tells = false;

    put_key(text, column->key);
    put(text, "[");
    for (uint32_t i = 0; i < trail->sample_count; i++) {
        const char *value = (const char *)&trail->samples[i] + column->offset;
        int64_t number = within_range(column->shape, value, column->size);

        put_integer(text, number - previous);
        previous = number;
        tells |= number != column->shape->absent;
    }
    put_closing(text, "],");
    return tells;
}

/* The first column is always there, and gives the number of samples. */
static bool put_samples(struct roce_array *text, const struct field *field, const char *record)
{
    const struct roce_trail *trail = (const struct roce_trail *)record;

    put(text, "{");
    for (size_t i = 0; i < field->shape->count; i++) {
        size_t start = text->count;

        keep_if(text, start, put_column(text, &field->shape->fields[i], trail) || i == 0);
    }
    put_closing(text, "},");
    return trail->sample_count > 0;
}

static bool put_facts(struct roce_array *text, const struct field *field, const char *record)
{
    const struct roce_occurrence *occurrence = (const struct roce_occurrence *)record;

    (void)field;
    return put_value(text, roce_facts_shape(occurrence->kind), &occurrence->facts, 0);
}

static bool put_field(struct roce_array *text, const struct field *field, const char *record)
{
    static field_encoder *const encoders[LAYOUT_COUNT] = {
        [LAYOUT_ONE] = put_one,     [LAYOUT_ARRAY] = put_array,     [LAYOUT_LIST] = put_list,
        [LAYOUT_KEYED] = put_keyed, [LAYOUT_SAMPLES] = put_samples, [LAYOUT_FACTS] = put_facts,
    };

    return encoders[field->layout](text, field, record);
}

void roce_encode_record(struct roce_array *text, const char *key, const struct shape *shape,
                        const void *record)
{
    put(text, "{");
    put_key(text, key);
    put_value(text, shape, record, 0);
    put_closing(text, "}\n");
}
