/* What `help` and the reference page both say of a key. Words to type stand between `quote`s. */
#pragma once

#include "spec/scope.h"

/* The type or dimension, and the values that are allowed. */
void peri_describe_value(peri_text *text, const peri_key *key, const char *quote);

/* What holds where the key is left out, or NULL; a mapping that is always there has none. */
const char *peri_describe_fallback(const peri_key *key);

const char *peri_describe_doc(const peri_key *key);

/* The common keys that the scope's kind takes, as a sentence; nothing where there are none. */
void peri_describe_common(peri_text *text, const peri_scope *scope, const char *quote);
