/* A packet's fields by their filter names. */
#include "state.h"

struct search {
    const struct roce_field *field;
    size_t index;
    size_t seen;
    struct roce_value *found;
};

static void consider(void *context, const struct roce_value *value)
{
    struct search *search = context;
    if (value->field == search->field && search->seen++ == search->index)
        *search->found = *value;
}

static int find(const struct roce_pkt *pkt, const struct roce_field *field, size_t index,
                struct roce_value *value)
{
    struct search search = {.field = field, .index = index, .found = value};

    if (!field)
        return ROCE_NO_SUCH_NAME;
    roce_walk_fields(&pkt->decoded, &(struct roce_field_visitor){NULL, consider, &search});
    return search.seen > index ? 0 : ROCE_NO_VALUE;
}

int roce_pkt_field_number(struct roce_pkt *pkt, const char *name, size_t index, uint64_t *number)
{
    const struct roce_field *field = roce_field_find(name);
    struct roce_value value = {0};

    int status = find(pkt, field && field->type <= ROCE_FIELD_MAC ? field : NULL, index, &value);
    if (status == 0)
        *number = value.number;
    return status;
}

int roce_pkt_field_text(struct roce_pkt *pkt, const char *name, size_t index, const char **text)
{
    struct roce_value value = {0};

    int status = find(pkt, roce_field_find(name), index, &value);
    if (status == 0) {
        pkt->field = roce_value_text(&value);
        *text = pkt->field.text;
    }
    return status;
}

int roce_pkt_field_bytes(struct roce_pkt *pkt, const char *name, size_t index,
                         const uint8_t **bytes, size_t *length)
{
    struct roce_value value = {0};

    int status = find(pkt, roce_field_find(name), index, &value);
    if (status != 0)
        return status;
    if (!value.bytes)
        return ROCE_NO_VALUE;
    *bytes = value.bytes;
    *length = value.length;
    return 0;
}
