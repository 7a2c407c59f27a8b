#include "privileges.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

#include "messages.h"
#include "values.h"

static const struct passwd *find_user(const char *name)
{
    uint64_t uid;
    const struct passwd *user = getpwnam(name);
    return user || !parse_number(name, 0, UINT32_MAX, &uid) ? user : getpwuid((uid_t)uid);
}

bool choose_account(const char *name, struct account *account)
{
    *account = (struct account){getuid(), getgid()};
    if (!name && account->uid != 0)
        return true;

    const char *sudoer = getenv("SUDO_UID");
    const struct passwd *user = name ? find_user(name) : sudoer ? find_user(sudoer) : NULL;
    if (!name && (!user || user->pw_uid == 0))
        user = find_user("nobody");
    if (!user) {
        fail("there is no user '%s' to run as; name one with --user", name ? name : "nobody");
        return false;
    }
    *account = (struct account){user->pw_uid, user->pw_gid};
    return true;
}

static bool become(const struct account *account)
{
    if (account->uid == getuid() && account->uid == geteuid())
        return true;
    return prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 && setgroups(0, NULL) == 0 &&
           setresgid(account->gid, account->gid, account->gid) == 0 &&
           setresuid(account->uid, account->uid, account->uid) == 0;
}

static bool limit_capabilities(uint32_t kept)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return false;
    kept &= held[0].permitted;

    struct __user_cap_data_struct limited[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = kept, .permitted = kept}};
    return syscall(SYS_capset, &header, limited) == 0;
}

bool drop_privileges(const struct account *account, bool keep_net_raw)
{
    /* Asked for by name, root stays root. */
    if (account->uid == 0 && getuid() == 0)
        return true;
    if (become(account) && limit_capabilities(keep_net_raw ? CAP_TO_MASK(CAP_NET_RAW) : 0) &&
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        return true;
    fail("cannot become user %u: %s%s", account->uid, strerror(errno),
         getuid() == 0 ? "; --user root keeps the privileges" : "");
    return false;
}
