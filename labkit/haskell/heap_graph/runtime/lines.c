/* Writes the lines of a snapshot. */
#include "graph.h"
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define LONGEST_LINE 1024
#define CANNOT_WRITE 4

extern char __executable_start, _end;

static char buffer[64 * LONGEST_LINE];
static size_t used;
static int output;

void heap_open_lines(int file) { output = file; }

void heap_flush_lines(void) {
    if (write(output, buffer, used) != (ssize_t)used) _exit(CANNOT_WRITE);
    used = 0;
}

void heap_line(const char *format, ...) {
    if (used + LONGEST_LINE > sizeof buffer) heap_flush_lines();
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer + used, LONGEST_LINE, format, arguments);
    va_end(arguments);
    used += length < LONGEST_LINE ? length : LONGEST_LINE - 1;
    buffer[used++] = '\n';
}

/* 0 for code that was loaded while the program ran, which no later run could describe. */
StgWord heap_code_address(const StgInfoTable *pointer) {
    const char *address = (const char *)pointer;
    return address > &__executable_start && address < &_end ? (StgWord)address : 0;
}
