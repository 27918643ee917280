/* Writes nested JSON objects, one member a line. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Starts as {.text = ...}. */
typedef struct peri_json {
    peri_text *text;
    int depth;
    bool has_members;
} peri_json;

void peri_json_open(peri_json *json, const char *key); /* NULL for the outermost */
void peri_json_close(peri_json *json);
void peri_json_key(peri_json *json, const char *key); /* the caller adds the value */
void peri_json_string(peri_json *json, const char *key, const char *value);
void peri_json_integer(peri_json *json, const char *key, int64_t value);
void peri_json_real(peri_json *json, const char *key, double value); /* null unless finite */
