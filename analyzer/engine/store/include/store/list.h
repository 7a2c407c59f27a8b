/* An intrusive list whose head is one pointer, and whose members leave without knowing it. */
#ifndef ENGINE_LIST_H
#define ENGINE_LIST_H

#include <stddef.h>

struct list_node {
    struct list_node *next;
    struct list_node **link; /* what points here; NULL outside a list */
};

#define LIST_OWNER(node, type, member) ((type *)(void *)((char *)(node)-offsetof(type, member)))
#define LIST_FOR_EACH(node, head)                                                                  \
    for (struct list_node * (node) = (head); (node); (node) = (node)->next)

static inline void list_remove(struct list_node *node)
{
    if (!node->link)
        return;
    *node->link = node->next;
    if (node->next)
        node->next->link = node->link;
    *node = (struct list_node){0};
}

/* Takes the node out of any list that it is in. */
static inline void list_push(struct list_node **head, struct list_node *node)
{
    list_remove(node);
    *node = (struct list_node){*head, head};
    if (*head)
        (*head)->link = &node->next;
    *head = node;
}

#endif
