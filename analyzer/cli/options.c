#include "options.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "output.h"
#include "report/typed.h"
#include "settings.h"

#define MAX_OPTIONS      64
#define FIRST_LONG_VALUE 256 /* what getopt_long() returns for options without a letter */
#define HELP_INDENT      33
#define HELP_WIDTH       100

static const struct option_spec help_option = {"help", 'h', .help = "Show this help"};

/* A command's tables in the form that getopt_long() wants. */
struct parser {
    size_t count;
    const struct option_spec *specs[MAX_OPTIONS];
    void *targets[MAX_OPTIONS];
    bool given[MAX_OPTIONS];
    struct option longs[MAX_OPTIONS + 1];
    char letters[2 * MAX_OPTIONS + 2];
};

static void add_option(struct parser *parser, const struct option_spec *spec, void *target)
{
    assert(parser->count < MAX_OPTIONS);
    size_t index = parser->count++;
    parser->specs[index] = spec;
    parser->targets[index] = target;
    parser->longs[index] = (struct option){
        .name = spec->name,
        .has_arg = spec->value ? required_argument : no_argument,
        .val = spec->letter ? spec->letter : FIRST_LONG_VALUE + (int)index,
    };
    if (spec->letter) {
        char *end = parser->letters + strlen(parser->letters);
        end[0] = spec->letter;
        end[1] = spec->value ? ':' : '\0';
    }
}

static void add_options(struct parser *parser, const struct option_spec *specs, void *target)
{
    for (; specs->name; specs++)
        add_option(parser, specs, target);
}

/* Returns parser->count if there is none. */
static size_t find_option(const struct parser *parser, int code)
{
    size_t index = 0;
    while (index < parser->count && parser->longs[index].val != code)
        index++;
    return index;
}

static bool apply_value(const struct option_spec *spec, void *target, const char *value)
{
    const char *problem = spec->apply(target, value);
    if (problem)
        fail("--%s '%s': %s", spec->name, value ? value : "", problem);
    return !problem;
}

/* Applies each part of `text` between the separators, and stops at the first that is refused. */
static bool apply_parts(const struct option_spec *spec, void *target, const char *text,
                        const char *separators,
                        bool (*apply_part)(const struct option_spec *, void *, const char *))
{
    char *list = strdup(text);
    if (!list) {
        fail("out of memory");
        return false;
    }
    char *rest;
    char *part = strtok_r(list, separators, &rest);
    bool applied = part || apply_value(spec, target, text);
    for (; part && applied; part = strtok_r(NULL, separators, &rest))
        applied = apply_part(spec, target, part + strspn(part, " "));
    free(list);
    return applied;
}

/* "1 2 3" is three values, as CSV has its lists, but "192.0.2.1 QP 20" is one. */
static bool apply_words(const struct option_spec *spec, void *target, const char *text)
{
    return !*text || !spec->apply(target, text) ||
           apply_parts(spec, target, text, " \t\n", apply_value);
}

/* One value may have a comma in it too: "192.0.2.1, QP 20". */
static bool apply_option(const struct option_spec *spec, void *target, const char *value)
{
    if (!spec->is_list || !value[strspn(value, ", ")])
        return apply_value(spec, target, value);
    return !spec->apply(target, value) || apply_parts(spec, target, value, ",", apply_words);
}

static void explain_refusal(const struct parser *parser, const struct command *command, int code,
                            const char *argument)
{
    size_t index = find_option(parser, optopt);
    if (index < parser->count && code == ':')
        fail("--%s needs a value: %s", parser->specs[index]->name, parser->specs[index]->value);
    else if (index < parser->count)
        fail("--%s takes no value", parser->specs[index]->name);
    else if (optopt)
        fail("unknown option '-%c'; see 'rocescope %s --help'", optopt, command->name);
    else
        fail("unknown option '%s'; see 'rocescope %s --help'", argument, command->name);
}

/* Scripts rely on a name not choosing the format, so `-o r.html` gets text, and this hint. */
static void suggest_format(const struct option_spec *spec, const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    if (!dot)
        return;
    const char *suffix = dot + 1;
    if (strcasecmp(suffix, "htm") == 0)
        suffix = "html";
    else if (strcasecmp(suffix, "jsonl") == 0 || strcasecmp(suffix, "ndjson") == 0)
        suffix = "json";

    size_t index;
    if (!choose(spec->formats, suffix, &index) && index > 0)
        warning("%s gets %s; you probably meant --format %s", path, spec->formats(0),
                spec->formats(index));
}

bool parse_options(const struct command *command, int argc, char **argv, struct settings *settings,
                   void *own, enum exit_status *status)
{
    struct parser parser = {.letters = ":"}; /* tell a missing value from an unknown option */
    add_option(&parser, &help_option, NULL);
    add_options(&parser, command->options, own);
    for (size_t i = 0; i < MAX_SHARED_GROUPS && command->shared[i]; i++)
        add_options(&parser, command->shared[i]->options, settings);
    default_settings(settings);

    *status = STATUS_FAILED;
    for (int code; (code = getopt_long(argc, argv, parser.letters, parser.longs, NULL)) != -1;) {
        size_t index = find_option(&parser, code);
        if (index == parser.count) {
            explain_refusal(&parser, command, code, argv[optind - 1]);
            return false;
        }
        if (parser.specs[index] == &help_option) {
            *status = print_command_help(command);
            return false;
        }
        if (!apply_option(parser.specs[index], parser.targets[index], optarg))
            return false;
        parser.given[index] = true;
    }
    for (size_t i = 0; i < parser.count; i++)
        if (parser.specs[i]->formats && !parser.given[i])
            suggest_format(parser.specs[i], settings->output_path);
    settings->paths = (const char *const *)argv + optind;
    settings->path_count = (size_t)(argc - optind);
    return true;
}

static void print_option(const struct option_spec *spec)
{
    char help[512];
    struct settings defaults;
    default_settings(&defaults);
    if (spec->default_text)
        snprintf(help, sizeof help, "%s (default: %s)", spec->help,
                 spec->default_text(&defaults).text);
    else
        snprintf(help, sizeof help, "%s", spec->help);

    int column = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
    column += printf("--%s %s", spec->name, spec->value ? spec->value : "");
    for (const char *word = help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", ROCE_MAX(HELP_INDENT - column, 1), "", length, word);
        word += length;
    }
    putchar('\n');
}

static void print_options(const char *title, const struct option_spec *specs)
{
    printf("\n%s:\n", title);
    for (; specs->name; specs++)
        print_option(specs);
}

enum exit_status print_command_help(const struct command *command)
{
    printf("Usage: rocescope %s [OPTION]... %s\n\n%s", command->name, command->operands,
           command->description);
    print_options("Options", command->options);
    print_option(&help_option);
    for (size_t i = 0; i < MAX_SHARED_GROUPS && command->shared[i]; i++)
        print_options(command->shared[i]->title, command->shared[i]->options);
    printf("\nExamples:\n%s", command->examples);
    return finish_stdout();
}

const char *expected_one_of(const char *(*name_at)(size_t index))
{
    static char message[1024];
    struct roce_printer printer;

    roce_printer_to_string(&printer, message, sizeof message);
    for (size_t i = 0; name_at(i); i++) {
        roce_print(&printer, i == 0 ? "expected " : name_at(i + 1) ? ", " : " or ");
        roce_print(&printer, name_at(i));
    }
    roce_printer_flush(&printer);
    return message;
}

const char *choose(const char *(*name_at)(size_t index), const char *value, size_t *index)
{
    struct roce_typed typed = roce_typed(value);
    struct roce_typed joined = typed;
    for (char *dash; (dash = strchr(joined.text, '-'));)
        *dash = '_';
    for (*index = 0; name_at(*index); ++*index)
        if (strcasecmp(name_at(*index), typed.text) == 0 ||
            strcasecmp(name_at(*index), joined.text) == 0)
            return NULL;
    return expected_one_of(name_at);
}
