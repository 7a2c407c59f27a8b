#include "store/table.h"

#include <stdlib.h>

#include "store/pages.h"

#define INITIAL_SIZE 64
/* Entries are small, and a probe that takes a second step is a mispredicted branch. */
#define SIZE_PER_ENTRY 3

bool table_init(struct table *table)
{
    *table = (struct table){calloc(INITIAL_SIZE, sizeof *table->entries), INITIAL_SIZE - 1, 0};
    return table->entries != NULL;
}

static void place(struct table *table, struct table_entry entry)
{
    uint32_t at = entry.hash & table->mask;

    while (table->entries[at].slot)
        at = (at + 1) & table->mask;
    table->entries[at] = entry;
}

static bool grow(struct table *table)
{
    struct table larger = {.mask = table->mask * 2 + 1, .count = table->count};

    larger.entries = calloc((size_t)larger.mask + 1, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    prefer_huge_pages(larger.entries, ((size_t)larger.mask + 1) * sizeof *larger.entries);
    for (uint32_t at = 0; at <= table->mask; at++) {
        if (table->entries[at].slot)
            place(&larger, table->entries[at]);
    }
    free(table->entries);
    *table = larger;
    return true;
}

bool table_insert(struct table *table, uint32_t hash, uint32_t slot)
{
    if (table->count > table->mask / SIZE_PER_ENTRY && !grow(table))
        return false;
    place(table, (struct table_entry){hash, slot + 1});
    table->count++;
    return true;
}

/* Later entries of the same run move back into the hole, so that no tombstones pile up. */
void table_remove(struct table *table, uint32_t hash, uint32_t slot)
{
    struct table_entry *entries = table->entries;
    uint32_t mask = table->mask;
    uint32_t hole = hash & mask;

    for (; entries[hole].slot != slot + 1; hole = (hole + 1) & mask) {
        if (!entries[hole].slot)
            return;
    }
    for (uint32_t at = (hole + 1) & mask; entries[at].slot; at = (at + 1) & mask) {
        if (((at - entries[at].hash) & mask) >= ((at - hole) & mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole].slot = 0;
    table->count--;
}

void table_destroy(struct table *table)
{
    free(table->entries);
}
