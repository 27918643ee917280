#include "base/json.h"

#include <inttypes.h>
#include <math.h>

void peri_json_key(peri_json *json, const char *key) {
    peri_text_add(json->text, "%s\n%*s", json->has_members ? "," : "", 2 * json->depth, "");
    peri_text_add_quoted(json->text, key);
    peri_text_add(json->text, ": ");
    json->has_members = true;
}

void peri_json_open(peri_json *json, const char *key) {
    if (key)
        peri_json_key(json, key);
    peri_text_add(json->text, "{");
    json->depth++;
    json->has_members = false;
}

void peri_json_close(peri_json *json) {
    json->depth--;
    if (json->has_members)
        peri_text_add(json->text, "\n%*s", 2 * json->depth, "");
    peri_text_add(json->text, json->depth ? "}" : "}\n");
    json->has_members = true;
}

void peri_json_string(peri_json *json, const char *key, const char *value) {
    peri_json_key(json, key);
    peri_text_add_quoted(json->text, value ? value : "");
}

void peri_json_integer(peri_json *json, const char *key, int64_t value) {
    peri_json_key(json, key);
    peri_text_add(json->text, "%" PRId64, value);
}

void peri_json_real(peri_json *json, const char *key, double value) {
    peri_json_key(json, key);
    if (isfinite(value))
        peri_text_add_real(json->text, value);
    else
        peri_text_add(json->text, "null");
}
