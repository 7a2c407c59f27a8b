#include "text_items.h"

#include "registry.h"

/* Wireshark neither wraps a line nor shows more than ITEM_LABEL_LENGTH bytes of it. */
#define LINE_WIDTH 100

static int prose_subtree;

void text_items_register(void)
{
    prose_subtree = registry_subtree();
}

proto_item *add_text(proto_tree *tree, tvbuff_t *tvb, int id, const char *text)
{
    return text ? generated(proto_tree_add_string(tree, id, tvb, 0, 0, text)) : NULL;
}

static int line_length(const char *text)
{
    int length = (int)strlen(text);

    if (length <= LINE_WIDTH)
        return length;
    for (length = LINE_WIDTH; length > 0 && text[length] != ' ';)
        length--;
    return length ? length : LINE_WIDTH;
}

void add_prose(proto_tree *tree, tvbuff_t *tvb, int id, const char *text)
{
    if (!text)
        return;

    proto_item *item =
        proto_tree_add_string_format(tree, id, tvb, 0, 0, text, "%s", proto_registrar_get_name(id));
    proto_tree *lines = proto_item_add_subtree(generated(item), prose_subtree);

    while (*text) {
        int length = line_length(text);

        proto_tree_add_subtree_format(lines, tvb, 0, 0, prose_subtree, NULL, "%.*s", length, text);
        text += length + (text[length] == ' ');
    }
}
