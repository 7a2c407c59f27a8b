#include "problem.h"

#include <stdarg.h>
#include <stdio.h>

bool roce_problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...)
{
    va_list arguments;

    if (problem->kind != PROBLEM_NONE)
        return false;
    problem->kind = kind;
    va_start(arguments, format);
    vsnprintf(problem->detail, sizeof problem->detail, format, arguments);
    va_end(arguments);
    return false;
}

bool roce_problem_memory(struct problem *problem)
{
    return roce_problem_set(problem, PROBLEM_SYSTEM, "out of memory");
}
