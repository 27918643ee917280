/* The specs of configs/, built into the program. The build generates the definition. */
#pragma once

typedef struct example {
    const char *name, *text;
} example;

/* Sorted by name, and ending with {0}. */
extern const example examples[];
