#include "store/others.h"

#include "base/array.h"

bool others_have_number(const struct roce_packet *packet)
{
    const uint32_t numbered = 1U << ROCE_OTHER_ETHERNET | 1U << ROCE_OTHER_IP |
                              1U << ROCE_OTHER_TCP | 1U << ROCE_OTHER_UDP |
                              1U << ROCE_OTHER_ROCE_PORT;

    if (packet->other == ROCE_OTHER_LINK_TYPE)
        return packet->other_number != 0;
    return numbered >> packet->other & 1;
}

static uint32_t row_key(const struct roce_other_row *row)
{
    return (uint32_t)row->other << 16 | row->number;
}

static void add(struct other_counts *counts, struct roce_other_row row)
{
    /* No seed, since which numbers share a set can show in the result. */
    struct other_entry *set = counts->sets[(row_key(&row) * 0x9E3779B1U >> 16) % OTHER_SETS];
    struct other_entry *least = set;

    for (struct other_entry *entry = set; entry < set + OTHER_WAYS; entry++) {
        if (row_key(&entry->row) == row_key(&row)) {
            entry->row.packets += row.packets;
            entry->weight += row.packets;
            return;
        }
        if (entry->weight < least->weight)
            least = entry;
    }
    least->row = row;
    least->weight += row.packets;
}

void others_count(struct other_counts *counts, uint8_t other, uint16_t number)
{
    add(counts, (struct roce_other_row){1, number, other});
}

/* Returns how many rows there are. */
static size_t list_rows(const struct other_counts *counts, struct roce_other_row *rows)
{
    size_t count = 0;

    for (size_t set = 0; set < OTHER_SETS; set++) {
        for (size_t way = 0; way < OTHER_WAYS; way++) {
            if (counts->sets[set][way].row.packets)
                rows[count++] = counts->sets[set][way].row;
        }
    }
    return count;
}

void others_merge(struct other_counts *into, const struct other_counts *from)
{
    struct roce_other_row all[OTHER_SETS * OTHER_WAYS];
    size_t count = list_rows(from, all);

    for (size_t i = 0; i < count; i++)
        add(into, all[i]);
}

static int by_packets(const void *left, const void *right)
{
    const struct roce_other_row *a = left;
    const struct roce_other_row *b = right;

    return a->packets != b->packets ? ROCE_ORDER(b->packets, a->packets)
                                    : ROCE_ORDER(row_key(a), row_key(b));
}

size_t others_busiest(const struct other_counts *counts,
                      struct roce_other_row rows[ROCE_OTHER_ROWS])
{
    struct roce_other_row all[OTHER_SETS * OTHER_WAYS];
    size_t count = list_rows(counts, all);

    qsort(all, count, sizeof *all, by_packets);
    count = ROCE_MIN(count, ROCE_OTHER_ROWS);
    memcpy(rows, all, count * sizeof *rows);
    return count;
}
