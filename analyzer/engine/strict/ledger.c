#include "ledger.h"

#include "core/mtu.h"

void ledger_start(struct ledger *ledger, int64_t psn)
{
    ledger->has_start = true;
    ledger->first = ledger->kept_from = ledger->acked = psn;
}

/* How many entries begin at or before `psn`. */
static uint32_t rank_of(const struct ledger *ledger, int64_t psn)
{
    uint32_t low = 0;
    uint32_t high = ledger->count;

    if (high && ledger->entries[high - 1].psn <= psn)
        return high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (ledger->entries[middle].psn <= psn)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct entry *ledger_before(const struct ledger *ledger, int64_t psn)
{
    uint32_t rank = rank_of(ledger, psn);

    return rank ? &ledger->entries[rank - 1] : NULL;
}

struct entry *ledger_after(const struct ledger *ledger, int64_t psn)
{
    uint32_t rank = rank_of(ledger, psn);

    return rank < ledger->count ? &ledger->entries[rank] : NULL;
}

int64_t entry_end(const struct ledger *ledger, const struct entry *entry, unsigned mtu)
{
    int64_t end = entry->psn + 1;

    if (is_read(entry->request.opcode))
        end = entry->psn + (entry->span && !mtu
                                ? entry->span
                                : packets_for(entry->request.length, mtu ? mtu : MTU_MIN));
    return entry + 1 != ledger_end(ledger) ? ROCE_MIN(end, entry[1].psn) : end;
}

struct entry *ledger_find(const struct ledger *ledger, int64_t psn, unsigned mtu)
{
    struct entry *entry = ledger_before(ledger, psn);

    return entry && psn < entry_end(ledger, entry, mtu) ? entry : NULL;
}

int64_t ledger_front(const struct ledger *ledger, unsigned mtu)
{
    return ledger->count ? entry_end(ledger, &ledger->entries[ledger->count - 1], mtu)
                         : ledger->first;
}

bool ledger_grow(struct shard *shard, struct ledger *ledger)
{
    uint32_t capacity = ledger->capacity ? 2 * ledger->capacity : LEDGER_ENTRIES_FIRST;
    size_t more = (capacity - ledger->capacity) * sizeof *ledger->entries;

    if (capacity > LEDGER_ENTRIES ||
        (capacity > LEDGER_ENTRIES_ASSURED && shard->audit_bytes + more > SHARD_AUDIT_BYTES))
        return false;
    struct entry *entries = reallocarray(ledger->entries, capacity, sizeof *entries);
    if (!shard_check(shard, entries))
        return false;
    ledger->entries = entries;
    ledger->capacity = capacity;
    shard->audit_bytes += more;
    return true;
}

void ledger_forget(struct ledger *ledger, uint32_t count)
{
    ledger->count -= count;
    memmove(ledger->entries, ledger->entries + count, ledger->count * sizeof *ledger->entries);
    ledger->kept_from = ledger->entries[0].psn;
}

void ledger_insert(struct ledger *ledger, int64_t psn, const struct exhibit *request)
{
    uint32_t rank = rank_of(ledger, psn);
    struct entry *entry = &ledger->entries[rank];

    memmove(entry + 1, entry, (ledger->count++ - rank) * sizeof *entry);
    *entry = (struct entry){.psn = psn, .request = *request};
}

void ledger_clear(struct shard *shard, struct ledger *ledger)
{
    shard->audit_bytes -= ledger->capacity * sizeof *ledger->entries;
    free(ledger->entries);
    *ledger = (struct ledger){0};
}
