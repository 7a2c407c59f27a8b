/* Writes docs/fields.md from the field table. */
#include <stdio.h>

#include "dissector/fields.h"

#define MOST_VALUES_LISTED 8

static const char introduction[] =
    "# Fields\n\n"
    "Every field that the dissector shows. Each heading is a group, whose name stands for its\n"
    "presence. A field that the capture cut off is left out. The position is `byte.bit` from the\n"
    "start of the group, with bit 0 a byte's top bit; a field without one is worked out or moves.\n"
    "The ICRC and VCRC are shown as numbers, which the wire holds least significant byte first.\n\n"
    "This page is written from the field table by `cmake --build build --target "
    "field-reference`.\n";

static void print_values(const struct roce_field *field)
{
    unsigned limit = field->name_of ? 1U << field->bit_width : 0;
    unsigned named = 0;

    for (unsigned value = 0; value < limit; value++)
        named += field->name_of(value) != NULL;
    if (named > MOST_VALUES_LISTED)
        return;

    const char *separator = ": ";
    for (unsigned value = 0; value < limit; value++) {
        if (!field->name_of(value))
            continue;
        printf(field->type == ROCE_FIELD_HEX ? "%s%#x %s" : "%s%u %s", separator, value,
               field->name_of(value));
        separator = ", ";
    }
}

static void print_field(const struct roce_field *field)
{
    printf("| `%s` | %s | ", field->name, roce_field_type_name(field->type));
    if (!field->generated && field->bit_width)
        printf("%d.%d | %d | ", field->bit_offset / 8, field->bit_offset % 8, field->bit_width);
    else
        printf("| | ");
    printf("%s", field->label);
    print_values(field);
    printf(" |\n");
}

int main(void)
{
    fputs(introduction, stdout);
    for (size_t i = 0; i < roce_group_count; i++) {
        const struct roce_group *group = &roce_groups[i];

        printf("\n## %s: `%s`\n\n", group->label, group->name);
        if (group->repeats)
            printf("Occurs once for each entry.\n\n");
        if (group->field_count == 0)
            printf("No fields of its own.\n");
        else
            printf("| Field | Type | Position | Bits | Meaning |\n|---|---|---|---|---|\n");
        for (size_t j = 0; j < group->field_count; j++)
            print_field(&group->fields[j]);
    }
    return fflush(stdout) != 0;
}
