/* What stands around the counters, and says whose they are: prompts, commands and addresses. */
#include <ctype.h>

#include "book.h"

#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static void note_host_at(struct scribe *scribe, const char *text)
{
    char host[NAME_SIZE];

    copy_name(host, text);
    host[strspn(host, HOST_LETTERS)] = '\0';
    if (*host && strncmp(host, "localhost", strlen("localhost")) != 0)
        note_host(scribe, host);
}

static void note_interface(struct scribe *scribe, char *word)
{
    struct dump *dump = dump_of(scribe);

    dump->is_in_loop = strpbrk(word, "${") != NULL;
    word += strspn(word, "'\"");
    word[strspn(word, HOST_LETTERS)] = '\0';
    copy_name(dump->current[LAYER_ETHERNET], dump->is_in_loop ? "" : word);
    dump->awaits_block = *dump->current[LAYER_ETHERNET] != '\0';
    dump->unnamed_blocks = 0;
}

/* The first word that is neither an option nor, for ssh, an option's value. */
static char *take_operand(char **rest, const char *options_with_values)
{
    char *word;

    while (*(word = take_word(rest)) == '-')
        if (word[1] && !word[2] && strchr(options_with_values, word[1]))
            take_word(rest);
    return word;
}

/* Where the words after this program's name begin, or NULL. */
static char *find_command(char *line, const char *program)
{
    for (char *at = line; (at = strstr(at, program)); at++)
        if ((at == line || strchr(" /'\"`;#$", at[-1])) && at[strlen(program)] == ' ')
            return at + strlen(program);
    return NULL;
}

/* "root@node1:~# ethtool -S eth2", "[me@node1 ~]$ ssh node2 ..." or "+ ethtool -S eth2". */
static bool read_command(struct scribe *scribe, char *line)
{
    char *sign = strpbrk(line, "#$%");
    const char *at = sign ? memchr(line, '@', (size_t)(sign - line)) : NULL;
    char *ssh = find_command(line, "ssh");
    char *ethtool = find_command(line, "ethtool");

    /* node_exporter's comments mention ethtool. */
    if (strncmp(line, "# HELP ", strlen("# HELP ")) == 0)
        return true;
    if (ssh && (!ethtool || ssh < ethtool)) {
        const char *host = take_operand(&ssh, "FJilop");

        note_host_at(scribe, strchr(host, '@') ? strchr(host, '@') + 1 : host);
    } else if (at) {
        note_host_at(scribe, at + 1);
    }
    if (ethtool)
        note_interface(scribe, take_operand(&ethtool, ""));
    return ssh || at || ethtool;
}

/* A VLAN's addresses are those of the interface under it: "eth2.100@eth2". */
static const char *base_of(char *interface)
{
    char *at = strchr(interface, '@');

    interface[strcspn(interface, ":")] = '\0';
    return at ? at + 1 : interface;
}

static void note_prefix(struct scribe *scribe, const char *owner, char *prefix)
{
    char name[NAME_SIZE];

    copy_name(name, owner);
    prefix[strcspn(prefix, "/")] = '\0';
    note_address(scribe, name, prefix);
}

static bool is_one_of(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list != NULL;
}

#define WORDS      8
#define GID_LENGTH 39

/* show_gids: "mlx5_0 1 3 0000:0000:0000:0000:0000:ffff:c000:0201 192.0.2.1 v2 eth2". */
static void note_gid(struct scribe *scribe, char *const *words)
{
    char device[2 * NAME_SIZE];

    snprintf(device, sizeof device, "%s/%s", words[0], words[1]);
    note_address(scribe, device, words[3]);
    note_link(scribe, device, *words[6] ? words[6] : words[5]);
}

/* ip addr in its three forms, ifconfig, ibdev2netdev and show_gids. */
static bool read_addresses(struct scribe *scribe, const char *line)
{
    static const char *const states[] = {"UP", "DOWN", "UNKNOWN", "LOWERLAYERDOWN", NULL};
    static const char *const families[] = {"inet", "inet6", NULL};
    char copy[1024];
    char device[2 * NAME_SIZE];
    char *words[WORDS];
    char *rest = copy;

    snprintf(copy, sizeof copy, "%s", line);
    for (size_t i = 0; i < WORDS; i++)
        words[i] = take_word(&rest);
    if (is_one_of(words[1], states)) {
        for (size_t i = 2; i < WORDS; i++)
            if (strchr(words[i], '/'))
                note_prefix(scribe, base_of(words[0]), words[i]);
    } else if (is_one_of(words[0], families)) {
        note_prefix(scribe, dump_of(scribe)->addressee, words[1]);
    } else if (is_one_of(words[2], families)) {
        note_prefix(scribe, base_of(words[1]), words[3]);
    } else if (*words[2] == '<' || strncmp(words[1], "flags=", strlen("flags=")) == 0) {
        copy_name(dump_of(scribe)->addressee, base_of(words[*words[2] == '<']));
    } else if (strcmp(words[1], "port") == 0 && strcmp(words[3], "==>") == 0) {
        snprintf(device, sizeof device, "%s/%s", words[0], words[2]);
        note_link(scribe, device, words[4]);
    } else if (strcmp(words[0], "Settings") == 0 && strcmp(words[1], "for") == 0) {
        copy_name(dump_of(scribe)->current[LAYER_ETHERNET], base_of(words[2]));
    } else if (isdigit((unsigned char)*words[1]) && isdigit((unsigned char)*words[2]) &&
               strlen(words[3]) == GID_LENGTH && words[3][4] == ':') {
        note_gid(scribe, words);
    } else {
        return false;
    }
    return true;
}

bool read_surroundings(struct scribe *scribe, char *line)
{
    struct date date;

    if (!read_date(line, &date))
        return read_addresses(scribe, line) || read_command(scribe, line);
    note_date(scribe, date);
    return true;
}
