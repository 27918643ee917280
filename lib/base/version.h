#pragma once

#define PERI_VERSION "0.1.0"

/* The commit that was built, or "unknown". The build generates its definition. */
extern const char peri_commit[];
