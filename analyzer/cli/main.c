#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "capture/reader.h"
#include "options.h"
#include "output.h"
#include "shortage.h"

static const struct command *const commands[] = {
    &report_command,  &dump_command,    &top_command,  &monitor_command,
    &extract_command, &compare_command, &diff_command,
};

static void print_usage(FILE *to)
{
    fputs("Usage: rocescope COMMAND [OPTION]... FILE...\n\n"
          "Analyses RDMA traffic (RoCEv1, RoCEv2, InfiniBand and iWARP) in captures and live.\n\n"
          "Commands:\n",
          to);
    for (size_t i = 0; i < ROCE_COUNT(commands); i++)
        fprintf(to, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  rocescope report capture.pcap    Start here\n"
          "  rocescope report --help          A command's options and examples\n"
          "  rocescope --version\n\n"
          "Exit status:\n"
          "  0  Done\n"
          "  1  A finding or a cause reached --fail-on, or diff found the second run worse\n"
          "  2  Wrong usage, unreadable input, unwritable output, or too little memory for any "
          "result\n"
          "  3  The input was damaged or cut short, or memory ran out; the output covers all "
          "before that\n",
          to);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < ROCE_COUNT(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static enum exit_status refuse(const char *word)
{
    bool is_option = word[0] == '-' && word[1];
    if (is_option)
        return fail("expected a command before '%s'; see 'rocescope --help'", word);
    if (strpbrk(word, "./-"))
        return fail("unknown command '%s'; to analyse a file: rocescope report %s", word, word);
    return fail("unknown command '%s'; see 'rocescope --help'", word);
}

static enum exit_status help(const char *topic)
{
    if (topic) {
        const struct command *command = find_command(topic);
        return command ? print_command_help(command) : refuse(topic);
    }
    print_usage(stdout);
    return finish_stdout();
}

int main(int argc, char **argv)
{
    /* Failed writes are handled where they happen, which keeps the exit status meaningful. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!prepare_for_shortage())
        return fail("out of memory");

    if (argc < 2) {
        print_usage(stderr);
        return STATUS_FAILED;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return help(argv[2]);
    if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
        puts("rocescope " ROCE_VERSION);
        return finish_stdout();
    }
    const struct command *command = find_command(word);
    if (!command)
        return refuse(word);
    return command->run(argc - 1, argv + 1);
}
