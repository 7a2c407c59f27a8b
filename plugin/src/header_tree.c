/* The packet's headers, made from the decoder's field table. */
#include "dissector/fields.h"
#include "registry.h"
#include "trees.h"

struct shown_field {
    const header_field_info *info;
    uint8_t shift; /* of the value within its bytes */
};

struct shown_group {
    const header_field_info *info;
    int subtree;
    struct shown_field *fields;
};

/* One for each of roce_groups. */
static struct shown_group *groups;

static const value_string *value_names(const struct roce_field *field)
{
    wmem_array_t *names = wmem_array_new(wmem_epan_scope(), sizeof(value_string));

    for (unsigned value = 0; value < 1U << MIN(field->bit_width, 16); value++) {
        value_string entry = {value, field->name_of(value)};

        if (entry.strptr)
            wmem_array_append_one(names, entry);
    }
    wmem_array_set_null_terminator(names);
    return wmem_array_get_raw(names);
}

/* A number that fills its bytes only in part is drawn bit by bit, as in "..01 ....". */
static uint8_t describe_number(const struct roce_field *field, header_field_info *info)
{
    static const enum ftenum by_size[] = {FT_UINT8,  FT_UINT8,  FT_UINT16, FT_UINT24, FT_UINT32,
                                          FT_UINT40, FT_UINT48, FT_UINT56, FT_UINT64};
    unsigned end = field->bit_offset % 8 + field->bit_width;
    unsigned size = (end + 7) / 8;
    bool is_partial = !field->generated && field->bit_width != 8 * size;
    uint8_t shift = is_partial ? (uint8_t)(8 * size - end) : 0;

    if (is_partial)
        info->bitmask = ((UINT64_C(1) << field->bit_width) - 1) << shift;
    if (field->type == ROCE_FIELD_FLAG) {
        info->type = FT_BOOLEAN;
        info->display = is_partial ? (int)(8 * size) : BASE_NONE;
        return shift;
    }
    info->type = by_size[size];
    info->display = field->type == ROCE_FIELD_HEX ? BASE_HEX : BASE_DEC;
    info->strings = field->name_of ? value_names(field) : NULL;
    return shift;
}

static struct shown_field register_field(const struct roce_field *field)
{
    static const enum ftenum types[] = {
        [ROCE_FIELD_MAC] = FT_ETHER,   [ROCE_FIELD_IPV4] = FT_IPv4,   [ROCE_FIELD_IPV6] = FT_IPv6,
        [ROCE_FIELD_BYTES] = FT_BYTES, [ROCE_FIELD_TEXT] = FT_STRING,
    };
    header_field_info info = {
        .abbrev = field->name, .name = field->label, .type = types[field->type]};
    uint8_t shift = field->type <= ROCE_FIELD_FLAG ? describe_number(field, &info) : 0;

    return (struct shown_field){proto_registrar_get_nth(registry_field_like(&info)), shift};
}

void header_tree_register(void)
{
    groups = wmem_alloc0_array(wmem_epan_scope(), struct shown_group, roce_group_count);
    for (size_t i = 0; i < roce_group_count; i++) {
        const struct roce_group *group = &roce_groups[i];

        if (!group->name)
            continue;
        groups[i].info = proto_registrar_get_nth(
            registry_field(group->name, group->label, FT_NONE, BASE_NONE, NULL));
        groups[i].subtree = registry_subtree();
        groups[i].fields =
            wmem_alloc_array(wmem_epan_scope(), struct shown_field, group->field_count);
        for (size_t j = 0; j < group->field_count; j++)
            groups[i].fields[j] = register_field(&group->fields[j]);
    }
}

struct drawing {
    struct roce_field_visitor visitor; /* without `field` during a group that is left out */
    const struct visit *visit;
    proto_tree *root;
    const struct shown_group *group;
    proto_tree *tree; /* the group's */
};

/* By a filter, a colouring rule or a column. */
static bool is_asked_for(const struct roce_group *group)
{
    const struct shown_group *shown = &groups[group - roce_groups];

    for (size_t i = 0; i < group->field_count; i++) {
        if (shown->fields[i].info->ref_type != HF_REF_TYPE_NONE)
            return true;
    }
    return shown->info->ref_type != HF_REF_TYPE_NONE;
}

static proto_item *add_value(proto_tree *tree, tvbuff_t *tvb, const struct shown_field *shown,
                             const struct roce_value *value)
{
    int offset = (int)value->offset;
    int length = (int)value->length;
    uint64_t number = value->number << shown->shift;

    switch (value->field->type) {
    case ROCE_FIELD_DECIMAL:
    case ROCE_FIELD_HEX:
        if (value->field->bit_offset % 8 + value->field->bit_width > 32)
            return proto_tree_add_uint64(tree, shown->info->id, tvb, offset, length, number);
        return proto_tree_add_uint(tree, shown->info->id, tvb, offset, length, (uint32_t)number);
    case ROCE_FIELD_FLAG:
        return proto_tree_add_boolean(tree, shown->info->id, tvb, offset, length, (uint32_t)number);
    case ROCE_FIELD_TEXT:
        return proto_tree_add_string(tree, shown->info->id, tvb, offset, length, value->name);
    default:
        return proto_tree_add_item(tree, shown->info->id, tvb, offset, length, ENC_BIG_ENDIAN);
    }
}

static void add_field(void *context, const struct roce_value *value)
{
    const struct drawing *drawing = context;
    const struct shown_field *shown = &drawing->group->fields[value->field - value->group->fields];
    proto_item *item = add_value(drawing->tree, drawing->visit->tvb, shown, value);

    /* A name that depends on other fields cannot be in the registered table. */
    if (value->name && !value->field->name_of && value->field->type != ROCE_FIELD_TEXT)
        proto_item_append_text(item, " (%s)", value->name);
    if (value->field->generated)
        generated(item);
}

/* Wireshark shows Ethernet, IP and UDP itself, but in a tunnel it may not get as far. */
static void add_group(void *context, const struct roce_group_span *span)
{
    struct drawing *drawing = context;
    bool is_redundant = span->group->generic && drawing->visit->packet.tunnel_depth == 0;
    bool is_shown = !is_redundant && PTREE_DATA(drawing->root)->visible;

    drawing->visitor.field = is_shown || is_asked_for(span->group) ? add_field : NULL;
    if (!drawing->visitor.field)
        return;
    drawing->group = &groups[span->group - roce_groups];

    proto_item *item =
        proto_tree_add_item(drawing->root, drawing->group->info->id, drawing->visit->tvb,
                            (int)span->offset, (int)span->length, ENC_NA);

    if (is_redundant)
        proto_item_set_hidden(item);
    drawing->tree = proto_item_add_subtree(item, drawing->group->subtree);
}

void header_tree_add(proto_tree *tree, const struct visit *visit)
{
    struct drawing drawing = {.visitor = {add_group, NULL, &drawing}, .visit = visit, .root = tree};

    roce_walk_fields(&visit->packet, &drawing.visitor);
}
