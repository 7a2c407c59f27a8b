/* However TCP cuts, repeats and reorders a stream, the messages are the same. */
#include "seeded/random.h"
#include "sender.h"

#define SEEDS      300
#define ROUNDS     12
#define MAX_PIECES 40000

struct trial {
    uint64_t random;
    uint32_t most_per_fpdu;
    uint32_t most_per_segment;
    struct roce_work expected[2][ROCE_VERB_COUNT]; /* of the client and the server */
};

struct piece {
    uint32_t from;
    uint32_t to;
};

static uint32_t below(struct trial *trial, uint32_t limit)
{
    return random_below(&trial->random, limit);
}

static size_t cut(struct trial *trial, const struct sender *sender, struct piece *pieces)
{
    size_t count = 0;

    for (uint32_t at = sender->sent; at < sender->size; count++) {
        uint32_t size = 1 + below(trial, trial->most_per_segment);

        if (count == MAX_PIECES)
            cr_assert_fail("too many pieces");
        pieces[count] = (struct piece){at, ROCE_MIN(at + size, sender->size)};
        at = pieces[count].to;
    }
    return count;
}

/* A repeat is cut anew, so it may overlap several pieces, and bytes that have not yet passed. */
static void repeat_near(struct trial *trial, struct sender *sender, struct piece piece)
{
    uint32_t back = below(trial, trial->most_per_segment);
    uint32_t from = piece.from - ROCE_MIN(piece.from - sender->received, back);
    uint32_t size = 2 + below(trial, trial->most_per_segment);

    pass(10 * US);
    play_range(sender, from, ROCE_MIN(from + size, sender->size));
}

static void play_recut(struct trial *trial, struct sender *sender)
{
    static struct piece pieces[MAX_PIECES];
    size_t count = cut(trial, sender, pieces);

    for (size_t i = 0; i < count; i++) {
        size_t other = below(trial, 4) ? i : i + below(trial, (uint32_t)ROCE_MIN(count - i, 20));
        struct piece piece = pieces[other];

        pieces[other] = pieces[i];
        play_range(sender, piece.from, piece.to);
        if (!below(trial, 8))
            repeat_near(trial, sender, piece);
    }
    sender->received = sender->size;
    play_ack(sender->peer);
}

static void expect(struct trial *trial, const struct sender *sender, enum roce_verb verb,
                   uint32_t size)
{
    trial->expected[sender == &server][verb].messages++;
    trial->expected[sender == &server][verb].bytes += size;
}

/* A few messages one way, and the responses to those that are READs. */
static void play_round(struct trial *trial, struct sender *sender)
{
    uint32_t reads[8];
    size_t read_count = 0;

    for (uint32_t count = 1 + below(trial, ROCE_COUNT(reads)); count; count--) {
        enum roce_verb verb = below(trial, ROCE_VERB_ATOMIC);
        uint32_t size = below(trial, below(trial, 3) ? 200 : 6000);

        expect(trial, sender, verb, size);
        if (verb == ROCE_VERB_READ)
            put_read_request(sender, 9, reads[read_count++] = size, 8);
        else if (verb == ROCE_VERB_WRITE)
            put_message(sender, (struct segment){ROCE_RDMAP_WRITE, .stag = 7, .size = size},
                        trial->most_per_fpdu);
        else
            put_message(sender, (struct segment){ROCE_RDMAP_SEND, .size = size},
                        trial->most_per_fpdu);
    }
    play_recut(trial, sender);
    for (size_t i = 0; i < read_count; i++)
        put_message(sender->peer,
                    (struct segment){ROCE_RDMAP_READ_RESPONSE, .stag = 9, .size = reads[i]},
                    trial->most_per_fpdu);
    play_recut(trial, sender->peer);
}

/* The text that names the frame must be in one segment; the rest is cut like all else. */
static void play_setup(struct trial *trial, struct sender *sender, uint8_t flags)
{
    uint8_t private_data[300] = {0};

    put_setup(sender, flags, private_data, (uint16_t)below(trial, sizeof private_data));
    if (sender == &client)
        play_range(sender, 0, sender->received = 16 + below(trial, sender->size - 15));
    play_recut(trial, sender);
}

static void check(const struct trial *trial, uint64_t seed)
{
    roce_finding_set allowed = {0};
    roce_findings_add(&allowed, ROCE_FINDING_TCP_RETRANSMISSION);
    roce_findings_add(&allowed, ROCE_FINDING_REORDERING);
    struct roce_connection found = connection(0);

    cr_assert_eq(result()->connection_count, 1);
    for (size_t end = 0; end < 2; end++) {
        const struct roce_work *expected = trial->expected[end];

        cr_assert_arr_eq(found.ends[end].counters.completed, expected, sizeof trial->expected[end],
                         "seed %lu", (unsigned long)seed);
        cr_assert_eq(found.ends[end].latency[ROCE_LATENCY_READ].samples,
                     expected[ROCE_VERB_READ].messages, "seed %lu", (unsigned long)seed);
    }
    cr_assert_not(roce_findings_any(roce_findings_without(found.findings, allowed)), "seed %lu",
                  (unsigned long)seed);
}

Test(recut, the_messages_stay_the_same)
{
    static const uint32_t segment_sizes[] = {5, 40, 536, 1460, 8000};

    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct trial trial = {.random = seed};

        trial.most_per_fpdu = 100 + below(&trial, 5000);
        trial.most_per_segment = segment_sizes[below(&trial, ROCE_COUNT(segment_sizes))];
        scene_setup();
        scene.constant_ip_id = below(&trial, 2);
        open_tcp(40000, 4000);
        play_setup(&trial, &client, (uint8_t)(below(&trial, 4) << 6));
        play_setup(&trial, &server, (uint8_t)(below(&trial, 4) << 6));
        for (unsigned round = 0; round < ROUNDS; round++)
            play_round(&trial, below(&trial, 2) ? &client : &server);
        check(&trial, seed);
        scene_teardown();
    }
}
