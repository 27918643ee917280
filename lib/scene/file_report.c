#include "scene/file_report.h"

#include "scene/division.h"

typedef struct extent {
    double low[3], high[3];
} extent;

static const extent nothing = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void widen(extent *box, peri_vec3 point) {
    const double along[3] = {point.x, point.y, point.z};
    for (int k = 0; k < 3; k++) {
        box->low[k] = peri_min(box->low[k], along[k]);
        box->high[k] = peri_max(box->high[k], along[k]);
    }
}

static void add_extent(peri_text *text, const extent *box, const char *unit) {
    peri_text_add(text, "  extent: ");
    for (int k = 0; k < 3; k++)
        peri_text_add(text, "%s%c %.6g to %.6g", k ? ", " : "", 'x' + k, box->low[k], box->high[k]);
    peri_text_add(text, "%s%s\n", *unit ? " " : "", unit);
}

void peri_report_particles(const peri_entry *entry, const char *path, const peri_columns read[2],
                           const peri_role roles[2]) {
    const peri_scene_settings *settings = entry->settings;
    const peri_input_info *input = entry->input;
    peri_text *text = settings->findings;
    if (!text && !settings->log)
        return;
    const peri_units *units = settings->units;
    const char *format = peri_input_format_names[input->format];
    const char *blank = units->physical ? " " : "", *unit = units->physical ? units->mass.name : "";
    const size_t heavy = input->count[PERI_HEAVY], light = input->count[PERI_LIGHT];
    double mass = 0;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++)
        if (input->count[role] > 0)
            mass += peri_division_mass(entry, roles[role], &read[role]);
    if (!text) {
        if (mass == 0)
            peri_logf(settings->log, PERI_NOTE, "%s: read as %s; count %zu, no mass in the file",
                      path, format, heavy + light);
        else
            peri_logf(settings->log, PERI_NOTE, "%s: read as %s; count %zu, total mass %.6g%s%s",
                      path, format, heavy + light, mass, blank, unit);
        return;
    }
    peri_text_add(text, "%s:\n  format: %s\n", path, format);
    if (input->understood[0])
        peri_text_add(text, "  understood: %s\n", input->understood);
    peri_text_add(text, "  count: %zu\n  total mass: %.6g%s%s\n", heavy + light, mass, blank, unit);
    extent box = nothing;
    for (peri_role role = PERI_HEAVY; role <= PERI_LIGHT; role++) {
        for (size_t i = 0; i < read[role].count; i++)
            widen(&box, peri_get(read[role].x, i));
        /* Adding zero turns -0.0 into 0.0: which of the two bounds would depend on the ranks. */
        for (int k = 0; k < 3; k++) {
            double reach[2] = {-box.low[k], box.high[k]};
            peri_comm_max(peri_division_comm(entry, roles[role]), reach, 2);
            box.low[k] = 0.0 - reach[0];
            box.high[k] = 0.0 + reach[1];
        }
    }
    if (heavy + light > 0)
        add_extent(text, &box, units->physical ? units->length.name : "");
}

void peri_report_mesh(const peri_scene_settings *settings, const char *path,
                      const peri_mesh *mesh) {
    peri_text *text = settings->findings;
    if (!text) {
        peri_logf(settings->log, PERI_NOTE, "%s: read as a mesh; %zu vertices, %zu faces", path,
                  mesh->vertex_count, mesh->face_count);
        return;
    }
    peri_text_add(text,
                  "%s:\n  format: Wavefront OBJ\n  understood: in the run's unit of length, unless "
                  "`radius` scales it; the mass is the group's\n  count: %zu vertices, %zu faces\n",
                  path, mesh->vertex_count, mesh->face_count);
    if (!isnan(mesh->volume))
        peri_text_add(text, "  volume: %.6g\n", mesh->volume);
    extent box = nothing;
    for (size_t i = 0; i < mesh->vertex_count; i++)
        widen(&box, mesh->vertices[i]);
    add_extent(text, &box, "");
}
