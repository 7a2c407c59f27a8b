/* Wherever `json` is NULL, the field is absent and gets its default. */
#include "decode.h"

#include <ctype.h>

#include "engine/caps.h"

#define HEX_DIGITS "0123456789abcdef"

typedef bool value_decoder(struct decoder *decoder, const struct shape *shape, const json_t *json,
                           void *value, size_t size);
typedef bool field_decoder(struct decoder *decoder, const struct field *field, const json_t *json,
                           char *record);

static value_decoder get_value;
static field_decoder get_field;

static bool refuse(struct decoder *decoder, const char *complaint)
{
    return roce_problem_set(decoder->problem, PROBLEM_INVALID, "\"%s\" %s", decoder->key,
                            complaint);
}

static bool require(struct decoder *decoder, const json_t *json, json_type type)
{
    return !json || json_typeof(json) == type || refuse(decoder, "has the wrong type");
}

/* To drop a finding or a transport in silence would give a wrong report. */
static bool refuse_name(struct decoder *decoder, const char *name)
{
    return roce_problem_set(decoder->problem, PROBLEM_NEWER, "\"%s\" is \"%.60s\"", decoder->key,
                            name);
}

static bool store_number(struct decoder *decoder, const struct shape *shape, int64_t number,
                         void *value, size_t size)
{
    if (number < shape->least || number > roce_shape_most(shape, size))
        return refuse(decoder, "is out of range");
    roce_shape_store(value, size, number);
    return true;
}

static bool get_number(struct decoder *decoder, const struct shape *shape, const json_t *json,
                       void *value, size_t size)
{
    return require(decoder, json, JSON_INTEGER) &&
           store_number(decoder, shape, json ? json_integer_value(json) : shape->absent, value,
                        size);
}

static bool get_flag(struct decoder *decoder, const struct shape *shape, const json_t *json,
                     void *value, size_t size)
{
    return (json_is_true(json) || require(decoder, json, JSON_FALSE)) &&
           store_number(decoder, shape, json_is_true(json), value, size);
}

static bool get_bits(struct decoder *decoder, const struct shape *shape, const json_t *json,
                     void *value, size_t size)
{
    const char *hex = json ? json_string_value(json) : "0x0";
    size_t digits = hex && strncmp(hex, "0x", 2) == 0 ? strspn(hex + 2, HEX_DIGITS) : 0;

    (void)shape;
    if (!digits || digits > 2 * size || hex[2 + digits])
        return refuse(decoder, "is no hexadecimal number");
    roce_shape_store(value, size, (int64_t)strtoull(hex, NULL, 16));
    return true;
}

static bool is_named(const struct roce_finding_type *type, const char *name)
{
    size_t length = strlen(type->id);

    if (strncmp(name, type->id, length) != 0)
        return false;
    return type->cause ? name[length] == ':' && strcmp(name + length + 1, type->cause) == 0
                       : !name[length];
}

/* Among the shape's names, or among the findings if it has none. */
static bool look_up(struct decoder *decoder, const struct shape *shape, const json_t *json,
                    unsigned *index)
{
    const char *name = json_string_value(json);
    size_t count = shape->names ? shape->count : ROCE_FINDING_KIND_COUNT;

    if (!name)
        return refuse(decoder, "is not a name");
    for (*index = 0; *index < count; ++*index) {
        if (shape->names ? shape->names[*index] && strcmp(shape->names[*index], name) == 0
                         : is_named(&roce_finding_types[*index], name))
            return true;
    }
    return refuse_name(decoder, name);
}

/* A finding has no default. */
static bool get_name(struct decoder *decoder, const struct shape *shape, const json_t *json,
                     void *value, size_t size)
{
    unsigned index = 0;

    if ((json || shape->form == FORM_FINDING) && !look_up(decoder, shape, json, &index))
        return false;
    roce_shape_store(value, size, index);
    return true;
}

static bool get_set(struct decoder *decoder, const struct shape *shape, const json_t *json,
                    void *value, size_t size)
{
    memset(value, 0, size);
    for (size_t i = 0; i < json_array_size(json); i++) {
        unsigned index = 0;

        if (!look_up(decoder, shape, json_array_get(json, i), &index))
            return false;
        if (shape->form == FORM_FINDING_SET)
            roce_findings_add(value, index);
        else
            roce_shape_store(value, size,
                             roce_shape_load(shape, value, size) | INT64_C(1) << index);
    }
    return require(decoder, json, JSON_ARRAY);
}

static bool get_address(struct decoder *decoder, const struct shape *shape, const json_t *json,
                        void *value, size_t size)
{
    (void)shape;
    memset(value, 0, size);
    return !json || (json_is_string(json) && roce_address_parse(json_string_value(json), value)) ||
           refuse(decoder, "is not an address");
}

static bool unescape(char *text)
{
    char *to = text;

    for (const char *from = text; *from; from++, to++) {
        *to = *from;
        if (*from != '%')
            continue;
        if (!isxdigit((uint8_t)from[1]) || !isxdigit((uint8_t)from[2]))
            return false;
        *to = (char)strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
        if (!*to)
            return false;
        from += 2;
    }
    *to = '\0';
    return true;
}

static bool get_text(struct decoder *decoder, const struct shape *shape, const json_t *json,
                     void *value, size_t size)
{
    (void)shape, (void)size;
    *(const char **)value = NULL;
    if (!json_is_string(json))
        return require(decoder, json, JSON_STRING);

    char *text = strdup(json_string_value(json));
    if (!text || !roce_array_add(decoder->texts, &text, sizeof text)) {
        free(text);
        return roce_problem_memory(decoder->problem);
    }
    *(const char **)value = text;
    return unescape(text) || refuse(decoder, "has a bad escape");
}

static bool get_record(struct decoder *decoder, const struct shape *shape, const json_t *json,
                       void *value, size_t size)
{
    bool good = require(decoder, json, JSON_OBJECT);

    (void)size;
    for (size_t i = 0; good && i < shape->count; i++) {
        const struct field *field = &shape->fields[i];

        decoder->key = field->key;
        good = get_field(decoder, field, json_object_get(json, field->key), value);
    }
    return good;
}

static bool get_metrics(struct decoder *decoder, const struct shape *shape, const json_t *json,
                        void *value, size_t size)
{
    struct roce_counters *counters = value;
    bool good = get_record(decoder, shape, json, value, size);

    counters->unknown = 0;
    for (size_t i = 0; good && i < roce_metric_count; i++) {
        const struct roce_metric *metric = &roce_metrics[i];
        const json_t *count = json_object_get(json, metric->key);

        decoder->key = metric->key;
        counters->unknown |= count ? 0 : ROCE_METRIC_BIT_AT(metric->offset);
        good = get_number(decoder, &as_number, count, (char *)value + metric->offset,
                          sizeof(uint64_t));
    }
    return good;
}

static bool get_value(struct decoder *decoder, const struct shape *shape, const json_t *json,
                      void *value, size_t size)
{
    static value_decoder *const decoders[FORM_COUNT] = {
        [FORM_NUMBER] = get_number,   [FORM_FLAG] = get_flag,       [FORM_BITS] = get_bits,
        [FORM_NAME] = get_name,       [FORM_NAME_SET] = get_set,    [FORM_FINDING] = get_name,
        [FORM_FINDING_SET] = get_set, [FORM_ADDRESS] = get_address, [FORM_TEXT] = get_text,
        [FORM_RECORD] = get_record,   [FORM_METRICS] = get_metrics,
    };

    return decoders[shape->form](decoder, shape, json, value, size);
}

static bool get_item(struct decoder *decoder, const struct field *field, const json_t *json,
                     char *record, size_t index)
{
    decoder->key = field->key;
    return get_value(decoder, field->shape, json, record + field->offset + index * field->size,
                     field->size);
}

static bool get_one(struct decoder *decoder, const struct field *field, const json_t *json,
                    char *record)
{
    return get_item(decoder, field, json, record, 0);
}

static bool get_array(struct decoder *decoder, const struct field *field, const json_t *json,
                      char *record)
{
    bool good = require(decoder, json, JSON_ARRAY);
    size_t count = field->room;

    if (json_array_size(json) > field->room)
        return refuse(decoder, "has too many items");
    if (field->layout == LAYOUT_LIST) {
        count = json_array_size(json);
        roce_shape_store(record + field->count_offset, field->count_size, (int64_t)count);
    }
    for (size_t i = 0; good && i < count; i++)
        good = get_item(decoder, field, json_array_get(json, i), record, i);
    return good;
}

static bool get_keyed(struct decoder *decoder, const struct field *field, const json_t *json,
                      char *record)
{
    bool good = require(decoder, json, JSON_OBJECT);

    for (size_t i = 0; good && i < field->keys->count; i++)
        good = get_item(decoder, field, json_object_get(json, field->keys->names[i]), record, i);
    return good;
}

static bool get_column(struct decoder *decoder, const struct field *column, const json_t *json,
                       struct roce_trail *trail)
{
    int64_t number = json ? 0 : column->shape->absent;
    bool good = require(decoder, json, JSON_ARRAY);

    if (json && json_array_size(json) != trail->sample_count)
        return refuse(decoder, "does not have one item for each sample");
    for (uint32_t i = 0; good && i < trail->sample_count; i++) {
        const json_t *step = json_array_get(json, i);

        if (__builtin_add_overflow(number, json_integer_value(step), &number))
            return refuse(decoder, "is out of range");
        good = require(decoder, step, JSON_INTEGER) &&
               store_number(decoder, column->shape, number,
                            (char *)&trail->samples[i] + column->offset, column->size);
    }
    return good;
}

static bool get_samples(struct decoder *decoder, const struct field *field, const json_t *json,
                        char *record)
{
    struct roce_trail *trail = (struct roce_trail *)record;
    const struct field *columns = field->shape->fields;
    size_t count = json_array_size(json_object_get(json, columns[0].key));
    bool good = require(decoder, json, JSON_OBJECT);

    if (count > TRAIL_SAMPLES)
        return refuse(decoder, "has too many items");
    trail->samples = calloc(ROCE_MAX(count, 1), sizeof *trail->samples);
    if (!trail->samples)
        return roce_problem_memory(decoder->problem);
    trail->sample_count = (uint32_t)count;
    decoder->allocated += count * sizeof *trail->samples;
    for (size_t i = 0; good && i < field->shape->count; i++) {
        decoder->key = columns[i].key;
        good = get_column(decoder, &columns[i], json_object_get(json, columns[i].key), trail);
    }
    return good;
}

static bool get_facts(struct decoder *decoder, const struct field *field, const json_t *json,
                      char *record)
{
    struct roce_occurrence *occurrence = (struct roce_occurrence *)record;

    (void)field;
    return get_value(decoder, roce_facts_shape(occurrence->kind), json, &occurrence->facts, 0);
}

static bool get_field(struct decoder *decoder, const struct field *field, const json_t *json,
                      char *record)
{
    static field_decoder *const decoders[LAYOUT_COUNT] = {
        [LAYOUT_ONE] = get_one,     [LAYOUT_ARRAY] = get_array,     [LAYOUT_LIST] = get_array,
        [LAYOUT_KEYED] = get_keyed, [LAYOUT_SAMPLES] = get_samples, [LAYOUT_FACTS] = get_facts,
    };

    return decoders[field->layout](decoder, field, json, record);
}

bool roce_decode_record(struct decoder *decoder, const char *key, const struct shape *shape,
                        const json_t *json, void *record)
{
    decoder->key = key;
    return get_value(decoder, shape, json, record, 0);
}
