/* What a heading calls its column, and in which unit. */
#include "io/table.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Spellings are compared in lower case, without blanks, underscores, hyphens and points. */
static const struct {
    const char *name;
    peri_dimension dimension;
    const char *spellings;
} quantities[PERI_QUANTITIES] = {
    [PERI_SKIPPED] = {"skip", PERI_NUMBER, " "},
    [PERI_COLUMN_MASS] = {"mass", PERI_MASS, " mass m masses "},
    [PERI_COLUMN_RADIUS] = {"radius", PERI_LENGTH, " radius radii rad "},
    [PERI_COLUMN_X] = {"x", PERI_LENGTH, " x posx xpos positionx xposition rx "},
    [PERI_COLUMN_Y] = {"y", PERI_LENGTH, " y posy ypos positiony yposition ry "},
    [PERI_COLUMN_Z] = {"z", PERI_LENGTH, " z posz zpos positionz zposition rz "},
    [PERI_COLUMN_VX] = {"vx", PERI_SPEED, " vx velx xvel velocityx xvelocity xdot "},
    [PERI_COLUMN_VY] = {"vy", PERI_SPEED, " vy vely yvel velocityy yvelocity ydot "},
    [PERI_COLUMN_VZ] = {"vz", PERI_SPEED, " vz velz zvel velocityz zvelocity zdot "},
    [PERI_COLUMN_PERIAPSIS] = {"periapsis", PERI_LENGTH,
                               " periapsis q qr periapsisdistance periheliondistance "},
    [PERI_COLUMN_A] = {"a", PERI_LENGTH, " a sma semimajoraxis "},
    [PERI_COLUMN_PERIOD] = {"period", PERI_TIME, " period p "},
    [PERI_COLUMN_E] = {"e", PERI_NUMBER, " e ec ecc eccentricity "},
    [PERI_COLUMN_INCLINATION] = {"inclination", PERI_ANGLE, " inclination i in inc incl "},
    [PERI_COLUMN_NODE] = {"node", PERI_ANGLE,
                          " node om raan lan ascendingnode longnode longitudeofascendingnode Ω "},
    [PERI_COLUMN_ARGUMENT] = {"argument", PERI_ANGLE,
                              " argument omega w argp argperi aop argumentofperiapsis "
                              "argumentofperihelion ω "},
    [PERI_COLUMN_PERIAPSIS_LONGITUDE] = {"periapsis_longitude", PERI_ANGLE,
                                         " periapsislongitude pomega varpi longperi ϖ "},
    [PERI_COLUMN_MEAN_ANOMALY] = {"mean_anomaly", PERI_ANGLE, " meananomaly ma meananom "},
    [PERI_COLUMN_TRUE_ANOMALY] = {"true_anomaly", PERI_ANGLE, " trueanomaly f nu ta ν "},
    [PERI_COLUMN_MEAN_LONGITUDE] = {"mean_longitude", PERI_ANGLE, " meanlongitude lambda λ "},
    [PERI_COLUMN_TIME_SINCE_PERIAPSIS] = {"time_since_periapsis", PERI_TIME,
                                          " timesinceperiapsis "},
    [PERI_COLUMN_ID] = {"id", PERI_NUMBER, " id ids particleid particleids "},
    [PERI_COLUMN_NAME] = {"name", PERI_NUMBER, " name names fullname "},
    [PERI_COLUMN_ROLE] = {"role", PERI_NUMBER, " role "},
};

const char *peri_quantity_name(peri_quantity quantity) {
    return quantities[quantity].name;
}

peri_dimension peri_quantity_dimension(peri_quantity quantity) {
    return quantities[quantity].dimension;
}

static peri_quantity look_up(const char *name) {
    char word[sizeof(peri_heading){0}.name + 2] = " ";
    size_t length = 1;
    if (strcmp(name, "Omega") == 0)
        return PERI_COLUMN_NODE;
    for (; *name; name++)
        if (!strchr(" _-.", *name))
            word[length++] = (char)tolower((unsigned char)*name);
    word[length] = ' ';
    for (peri_quantity q = PERI_COLUMN_MASS; q < PERI_QUANTITIES; q++)
        if (strstr(quantities[q].spellings, word))
            return q;
    return PERI_SKIPPED;
}

static void copy_trimmed(char *into, size_t size, const char *start, const char *end) {
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    const size_t length = (size_t)(end - start) < size ? (size_t)(end - start) : size - 1;
    memcpy(into, start, length);
    into[length] = '\0';
}

peri_status peri_heading_unit(const char *unit, peri_quantity quantity, const peri_units *units,
                              double *size, peri_error *error) {
    char amount[sizeof(peri_heading){0}.unit + 4];
    if (strncmp(unit, "10^", 3) == 0)
        (void)snprintf(amount, sizeof amount, "1e%s", unit + 3);
    else
        (void)snprintf(amount, sizeof amount, isdigit((unsigned char)*unit) ? "%s" : "1 %s", unit);
    if (!amount[strspn(amount, "0123456789.eE+- ")])
        return PERI_REFUSE(error, "\"%s\" names no unit; write one such as km or 1e10 Msun", unit);
    PERI_TRY(peri_quantity_parse(amount, peri_quantity_dimension(quantity), units, size, error));
    return *size > 0 ? PERI_OK : PERI_REFUSE(error, "the unit \"%s\" has no size", unit);
}

bool peri_is_unit_of(const char *unit, peri_quantity quantity) {
    peri_error ignored;
    peri_units si;
    double size;
    return peri_units_named("si", &si, &ignored) == PERI_OK &&
           peri_heading_unit(unit, quantity, &si, &size, &ignored) == PERI_OK;
}

/* As in "x_kpc", "vx/km/s" and "mass in kg". Only a unit that fits makes this a known column. */
static void read_suffix(peri_heading *heading) {
    const char *name = heading->name, *end = name + strlen(name);
    for (const char *cut = name; (cut = strpbrk(cut, "_/ ")); cut++) {
        peri_heading parts;
        copy_trimmed(parts.name, sizeof parts.name, name, cut);
        parts.quantity = look_up(parts.name);
        if (peri_quantity_dimension(parts.quantity) == PERI_NUMBER)
            continue;
        copy_trimmed(parts.unit, sizeof parts.unit, cut + (strncmp(cut, " in ", 4) ? 1 : 4), end);
        if (strcasecmp(parts.unit, "kms") == 0)
            memcpy(parts.unit, "km/s", sizeof "km/s");
        char *bar = strrchr(parts.unit, '_');
        if (bar && peri_quantity_dimension(parts.quantity) == PERI_SPEED)
            *bar = '/';
        if (peri_is_unit_of(parts.unit, parts.quantity)) {
            *heading = parts;
            return;
        }
    }
}

peri_heading peri_heading_read(const char *text) {
    static const char *const no_units[] = {"-", "1", "nbody", "n-body", "code", "code units"};
    peri_heading heading = {0};
    const char *end = text + strlen(text), *bracket = strpbrk(text, "[(");
    if (bracket && end[-1] == (*bracket == '[' ? ']' : ')')) {
        copy_trimmed(heading.unit, sizeof heading.unit, bracket + 1, end - 1);
        end = bracket;
    }
    for (size_t i = 0; i < PERI_COUNT_OF(no_units); i++)
        if (strcasecmp(heading.unit, no_units[i]) == 0)
            heading.unit[0] = '\0';
    copy_trimmed(heading.name, sizeof heading.name, text, end);
    heading.quantity = look_up(heading.name);
    if (heading.quantity == PERI_SKIPPED && !*heading.unit)
        read_suffix(&heading);
    if (strcasecmp(heading.name, "m") == 0 &&
        peri_is_unit_of(heading.unit, PERI_COLUMN_MEAN_ANOMALY))
        heading.quantity = PERI_COLUMN_MEAN_ANOMALY;
    return heading;
}
