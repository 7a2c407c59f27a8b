/* An open-addressed index from a hash to slots. The caller compares the keys. */
#ifndef ENGINE_TABLE_H
#define ENGINE_TABLE_H

#include <stdbool.h>
#include <stdint.h>

struct table_entry {
    uint32_t hash;
    uint32_t slot; /* plus one; 0 is empty */
};

struct table {
    struct table_entry *entries;
    uint32_t mask;
    uint32_t count;
};

struct table_cursor {
    uint32_t hash;
    uint32_t position;
    uint32_t slot;
};

static inline struct table_cursor table_seek(uint32_t hash)
{
    return (struct table_cursor){.hash = hash, .position = hash};
}

/* Steps to the next slot that was entered under the cursor's hash. */
static inline bool table_next(const struct table *table, struct table_cursor *cursor)
{
    for (;;) {
        struct table_entry entry = table->entries[cursor->position++ & table->mask];

        if (!entry.slot)
            return false;
        if (entry.hash == cursor->hash) {
            cursor->slot = entry.slot - 1;
            return true;
        }
    }
}

/*
 * The first slot under a hash. It is nearly always in one of two places, but which is as good as
 * random, so that choice is no branch.
 */
static inline bool table_guess(const struct table *table, uint32_t hash, uint32_t *slot)
{
    struct table_cursor cursor = table_seek(hash);

    cursor.position += table->entries[hash & table->mask].hash != hash;

    bool found = table_next(table, &cursor);

    *slot = cursor.slot;
    return found;
}

bool table_init(struct table *table);
bool table_insert(struct table *table, uint32_t hash, uint32_t slot);
void table_remove(struct table *table, uint32_t hash, uint32_t slot);
void table_destroy(struct table *table);

#endif
