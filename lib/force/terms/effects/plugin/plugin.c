/* The keys of the effect `plugin`, and the loading of its force. This is the only place where a
 * spec makes code run. */
#include "force/terms/effects/plugin/plugin.h"

#include "force/terms/effects/plugin/loaded.h"

#include <dlfcn.h>
#include <fenv.h>
#include <sys/stat.h>

typedef struct plugin_config {
    const peri_origin *origin;
    const char *path, *force;
    const struct peri_node *parameters;
    const char *moved; /* NULL, or where the file of `path` is now */
    peri_plugin *plugin;
    size_t users;
} plugin_config;

static const peri_param params[] = {
    {PERI_KEY(PATH, plugin_config, path),
     .doc = "A shared library that defines `periapse_plugin`. Loading it runs its code, so the "
            "program needs `--allow-plugins`."},
    {PERI_KEY(TEXT, plugin_config, force),
     .doc = "In place of `path`: the name of a force that a Python or C program passes to the "
            "library."},
    {PERI_KEY(NODE, plugin_config, parameters),
     .doc = "The numbers that the force declares, by name. They may have units."},
    {0},
};

const peri_term_kind peri_plugin_kind = {
    .info = {.name = "plugin",
             .doc = "A force of your own, written against `<periapse.h>`.",
             .table = {PERI_TABLE(plugin_config, params)}}};

static plugin_config *config_of(const peri_method *effect) {
    return effect->kind == &peri_plugin_kind.info ? effect->config : NULL;
}

#define EACH_PLUGIN(config, effects)                                                               \
    for (size_t i = 0; i < (effects)->count; i++)                                                  \
        for (plugin_config * (config) = config_of(&(effects)->items[i]); (config); (config) = NULL)

peri_status peri_plugins_permit(const peri_methods *effects, const peri_plugin_options *options,
                                peri_error *error) {
    EACH_PLUGIN (config, effects) {
        if (!config->path == !config->force)
            return config->path ? PERI_REJECT(error, config->origin, "force",
                                              "stands in place of `path`; remove one of the two")
                                : PERI_REJECT(error, config->origin, "path",
                                              "is missing; give the file of a shared library");
        if (config->path && !config->plugin && !options->allow)
            return PERI_REJECT(error, config->origin, "path",
                               "loading %s would run its code; if you trust it, give "
                               "--allow-plugins, or allow_plugins in Python and C",
                               config->path);
    }
    return PERI_OK;
}

/* The loader knows a library by its path, and would hand out the old one after a rebuild while that
 * is still open. So the path is spelled in a way of its own for each inode. */
static void spell_path(peri_text *text, const char *path, uint64_t inode) {
    const char *name = peri_path_name(path);
    peri_text_add(text, "%.*s", (int)(name - path), path);
    for (; inode; inode /= 2)
        peri_text_add(text, "%s", inode % 2 ? ".//" : "./");
    peri_text_add(text, "%s", name);
}

static peri_status load_library(peri_plugin *self, const periapse_force **force,
                                peri_error *error) {
    const char *path = self->label;
    struct stat found;
    if (peri_file_stat(path, &found, error) != PERI_OK ||
        peri_checksum_file(NULL, path, &self->sum, error) != PERI_OK)
        return PERI_REJECT(error, self->origin, "path", "%s", error->message);
    PERI_SCOPED(peri_text_free) peri_text spelled = {0};
    spell_path(&spelled, path, found.st_ino);
    PERI_TRY(peri_text_status(&spelled, error));
    fenv_t settings; /* a library built with -ffast-math changes them as it is loaded */
    (void)fegetenv(&settings);
    self->library = dlopen(spelled.data, RTLD_NOW | RTLD_LOCAL);
    (void)fesetenv(&settings);
    if (!self->library) {
        const char *why = dlerror();
        return PERI_REJECT(
            error, self->origin, "path",
            "cannot load %s: %s; build it for this machine with cc -shared -fPIC", path,
            strncmp(why, spelled.data, spelled.length) ? why : why + spelled.length + 2);
    }
    if ((*force = dlsym(self->library, "periapse_plugin")))
        return PERI_OK;
    return PERI_REJECT(error, self->origin, "path",
                       "%s has no symbol periapse_plugin; include <periapse.h>, and define `const "
                       "periapse_force periapse_plugin`",
                       path);
}

static const periapse_force *find_force(const peri_plugin_options *options, const char *name) {
    for (const periapse_force *const *force = options->forces; force && *force; force++)
        if ((*force)->name && strcmp((*force)->name, name) == 0)
            return *force;
    return NULL;
}

static peri_status adopt(peri_plugin *self, const periapse_force *force, const char *key,
                         peri_error *error) {
    const unsigned known = PERIAPSE_USES_VELOCITY | PERIAPSE_USES_TIME | PERIAPSE_REACTS |
                           PERIAPSE_NEEDS_SOURCE | PERIAPSE_SERIAL;
    if (force->version != PERIAPSE_FORCE_VERSION)
        return PERI_REJECT(error, self->origin, key,
                           "%s has version %d of the force term, and this Periapse has %d; set "
                           ".version = PERIAPSE_FORCE_VERSION, and build it with this <periapse.h>",
                           self->label, force->version, PERIAPSE_FORCE_VERSION);
    if (force->traits & ~known)
        return PERI_REJECT(error, self->origin, key,
                           "%s has the unknown traits %#x; use those of this <periapse.h>",
                           self->label, force->traits & ~known);
    if (!force->accelerate)
        return PERI_REJECT(error, self->origin, key, "%s has no function; set .accelerate",
                           self->label);
    if (force->potential && force->traits & (PERIAPSE_USES_VELOCITY | PERIAPSE_USES_TIME))
        return PERI_REJECT(error, self->origin, key,
                           "%s has a potential, but conserves no energy as it uses the velocity or "
                           "the time; leave the potential out, and its work is booked instead",
                           self->label);
    self->force = *force;
    return PERI_OK;
}

/* The energy of a pair is conserved only if both bodies feel the force. */
static peri_status review(const peri_term *term, const peri_term_setup *setup, peri_error *error) {
    const peri_plugin *self = peri_plugin_of(term);
    const peri_columns *heavy = &setup->particles->heavy;
    const size_t source = peri_term_source_row(term, heavy);
    if (!self->force.potential || source == PERI_NO_ROW)
        return PERI_OK;
    if (heavy->mass[source] == 0)
        return PERI_REJECT(error, self->origin, "source",
                           "has no mass, which the potential of %s needs; give it one",
                           self->label);
    if (term->traits[PERI_HEAVY] && !(self->force.traits & PERIAPSE_REACTS))
        return PERI_REJECT(error, self->origin, "source",
                           "takes no reaction from %s, so its potential is not conserved among "
                           "heavy bodies; declare the reaction, or leave the potential out",
                           self->label);
    return PERI_OK;
}

/* A saved state goes on only with the code that made it. */
static peri_status state(peri_term *term, peri_archive *archive, peri_error *error) {
    const peri_plugin *self = peri_plugin_of(term);
    uint64_t sum[] = {self->sum.bytes, self->sum.crc32};
    char scope[32] = "";
    PERI_APPEND(scope, "effect_%zu", term->index);
    PERI_TRY(archive->field(archive, scope, "checksum", PERI_U64, sum, 2, error));
    if (sum[0] != self->sum.bytes || sum[1] != self->sum.crc32)
        return PERI_REJECT(error, self->origin, "path",
                           "%s has changed since this state was saved; restore the file, or start "
                           "anew",
                           self->label);
    return peri_effect_state(term, archive, error);
}

static peri_status load(peri_plugin *self, const plugin_config *config,
                        const peri_plugin_options *options, const peri_term_setup *setup,
                        peri_error *error) {
    const periapse_force *force = config->force ? find_force(options, config->force) : NULL;
    self->origin = config->origin;
    self->label = config->force ? config->force : config->moved ? config->moved : config->path;
    if (config->path)
        PERI_TRY(load_library(self, &force, error));
    if (!force)
        return PERI_REJECT(error, config->origin, "force",
                           "no force \"%s\" was given; pass it in `forces` from Python or C, also "
                           "when you load, or give the `path` of a shared library instead",
                           config->force);
    PERI_TRY(adopt(self, force, config->path ? "path" : "force", error));
    peri_plugin_make_kind(self, setup->kernels);
    self->kind.term.info = peri_plugin_kind.info;
    self->kind.term.state = state;
    self->kind.review = review;
    return peri_plugin_read_parameters(self, config->parameters, setup->units, error);
}

void peri_plugins_hold(const peri_methods *effects) {
    EACH_PLUGIN (config, effects)
        config->users++;
}

peri_status peri_plugins_open(const peri_methods *effects, const peri_plugin_options *options,
                              const peri_term_setup *setup, peri_error *error) {
    peri_plugins_hold(effects);
    PERI_TRY(peri_plugins_permit(effects, options, error));
    EACH_PLUGIN (config, effects) {
        if (config->plugin)
            continue;
        PERI_NEED(config->plugin = peri_alloc(1, sizeof *config->plugin, error));
        (void)pthread_mutex_init(&config->plugin->turn, NULL);
        PERI_TRY(load(config->plugin, config, options, setup, error));
    }
    return PERI_OK;
}

void peri_plugins_close(const peri_methods *effects) {
    EACH_PLUGIN (config, effects) {
        peri_plugin *self = config->plugin;
        if (--config->users > 0 || !self)
            continue;
        if (self->library)
            (void)dlclose(self->library);
        (void)pthread_mutex_destroy(&self->turn);
        peri_free(self->parameters);
        peri_free(self);
        config->plugin = NULL;
    }
}

const peri_term_kind *peri_plugin_kind_of(const peri_method *effect) {
    const plugin_config *config = config_of(effect);
    return config ? &config->plugin->kind.term : NULL;
}

peri_status peri_plugins_status(const peri_methods *effects, peri_status status,
                                peri_error *error) {
    EACH_PLUGIN (config, effects)
        if (config->plugin && config->plugin->has_failed) {
            *error = config->plugin->failure;
            return PERI_FAILED;
        }
    return status;
}

void peri_plugins_relocate(const peri_methods *stored, const peri_methods *now) {
    EACH_PLUGIN (config, stored) {
        const plugin_config *own = i < now->count ? config_of(&now->items[i]) : NULL;
        config->moved = own ? own->path : NULL;
    }
}

peri_status peri_plugins_require_used(const peri_methods *effects,
                                      const peri_plugin_options *options, peri_error *error) {
    for (const periapse_force *const *force = options->forces; force && *force; force++) {
        const char *name = (*force)->name ? (*force)->name : "";
        bool used = false;
        EACH_PLUGIN (config, effects)
            used |= config->force && find_force(options, config->force) == *force;
        if (!used)
            return PERI_REFUSE(error,
                               "no effect uses the force \"%s\"; give it a name of its own, and "
                               "add {type: plugin, force: NAME} to the spec's `effects`",
                               name);
    }
    return PERI_OK;
}
