/* Which hosts the occurrences of a finding have in common. */
#include "findings/ledger.h"

struct leader {
    const struct roce_address *address;
    uint64_t count; /* at least */
};

static struct leader leader_of(const struct top_hosts *top, const struct roce_address *except)
{
    struct leader leader = {&top->entries[0].address, 0};

    for (unsigned i = 0; i < TOP_HOSTS; i++) {
        uint64_t count = top->entries[i].count - top->entries[i].inherited;

        if (count > leader.count &&
            !(except && roce_address_equal(&top->entries[i].address, except)))
            leader = (struct leader){&top->entries[i].address, count};
    }
    return leader;
}

struct roce_spread tally_spread(const struct tally *tally)
{
    uint64_t all = tally->with_hosts;
    struct leader to = leader_of(&tally->destinations, NULL);
    struct leader from = leader_of(&tally->sources, NULL);
    struct leader either = leader_of(&tally->either, NULL);
    struct leader other = leader_of(&tally->either, either.address);

    if (!all)
        return (struct roce_spread){.shape = ROCE_SPREAD_NO_HOSTS};
    if (to.count == all && from.count == all)
        return (struct roce_spread){ROCE_SPREAD_ONE_WAY, *from.address, *to.address, all, all};
    if (other.count == all)
        return (struct roce_spread){ROCE_SPREAD_PAIR, *either.address, *other.address, all, all};

    bool one_way = ROCE_MAX(to.count, from.count) >= either.count;
    struct leader leader = !one_way ? either : to.count >= from.count ? to : from;
    enum roce_spread_shape shape = !one_way                 ? ROCE_SPREAD_TO_OR_FROM
                                   : to.count >= from.count ? ROCE_SPREAD_TO
                                                            : ROCE_SPREAD_FROM;

    return (struct roce_spread){.shape = leader.count * 2 < all ? ROCE_SPREAD_MANY : shape,
                                .host = *leader.address,
                                .count = leader.count,
                                .out_of = all};
}
