/* Giving up what opening an interface took, before any packet is looked at. */
#ifndef ROCE_CLI_PRIVILEGES_H
#define ROCE_CLI_PRIVILEGES_H

#include <stdbool.h>
#include <sys/types.h>

struct account {
    uid_t uid;
    gid_t gid;
};

/*
 * The user `name`. Without one, root becomes whoever ran sudo, or else nobody, and anyone else
 * stays who they are. Both functions return false after a message.
 */
bool choose_account(const char *name, struct account *account);

/* Call it while there is one thread. CAP_NET_RAW is the only capability that can be kept. */
bool drop_privileges(const struct account *account, bool keep_net_raw);

#endif
