/* Words and sentences in the tree. A text that is NULL adds nothing. */
#ifndef ROCE_PLUGIN_TEXT_ITEMS_H
#define ROCE_PLUGIN_TEXT_ITEMS_H

#include "compat.h"

void text_items_register(void);

proto_item *add_text(proto_tree *tree, tvbuff_t *tvb, int id, const char *text);

/* The field holds the whole text, and the lines under it are for reading. */
void add_prose(proto_tree *tree, tvbuff_t *tvb, int id, const char *text);

#endif
