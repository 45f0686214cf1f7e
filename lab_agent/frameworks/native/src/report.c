// Writes the report, as JSON.
#include "runner.h"

static const char *comma_before(size_t position) {
    return position ? ", " : "";
}

void write_string(FILE *file, const char *text) {
    fputc('"', file);
    for (; *text; text++) {
        unsigned char letter = (unsigned char)*text;
        if (letter < ' ' || letter == '"' || letter == '\\') {
            fprintf(file, "\\u%04x", letter);
        } else {
            fputc(letter, file);
        }
    }
    fputc('"', file);
}

static void write_shape(FILE *file, const char *key, Shape shape, const char **names) {
    fprintf(file, ", \"%s\": [", key);
    for (size_t axis = 0; axis < shape.rank; axis++) {
        fputs(comma_before(axis), file);
        if (shape.sizes[axis] >= 0) {
            fprintf(file, "%lld", (long long)shape.sizes[axis]);
        } else {
            write_string(file, names ? names[axis] : "");
        }
    }
    fputc(']', file);
}

static void write_tensors(FILE *file, const char *key, Tensors tensors) {
    fprintf(file, ",\n\"%s\": [", key);
    for (size_t i = 0; i < tensors.count; i++) {
        const Tensor *tensor = &tensors.items[i];
        fprintf(file, "%s{\"name\": ", comma_before(i));
        write_string(file, tensor->name);
        fprintf(file, ", \"type\": \"%s\"", tensor->type.name);
        write_shape(file, "dims", tensor->dims, tensor->dim_names);
        if (tensor->scale > 0 && __builtin_isfinite(tensor->scale)) {
            fprintf(file, ", \"quantization\": [%.17g, %lld]", (double)tensor->scale,
                    (long long)tensor->zero_point);
        }
        if (tensor->has_shape) {
            write_shape(file, "shape", tensor->shape, NULL);
        }
        fputc('}', file);
    }
    fputc(']', file);
}

static void write_units(FILE *file, const Model *model) {
    fputs(",\n\"units\": [", file);
    for (size_t i = 0; i < model->unit_count; i++) {
        const Unit *unit = &model->units[i];
        fprintf(file, "%s{\"name\": ", comma_before(i));
        write_string(file, unit->name);
        if (unit->operators == UNCOUNTED) {
            fputs(", \"operators\": null}", file);
        } else {
            fprintf(file, ", \"operators\": %ld}", unit->operators);
        }
    }
    fputc(']', file);
}

static void write_phases(FILE *file, const Measurements *measured) {
    const struct {
        const char *key;
        Phase phase;
    } phases[] = {
        {"start", measured->start},           {"library", measured->library},
        {"first_load", measured->first_load}, {"first_inference", measured->first_inference},
        {"steady", measured->steady},         {"later_load", measured->later_load},
    };
    fputs(",\n\"phases\": {", file);
    for (size_t i = 0; i < COUNT(phases); i++) {
        Phase phase = phases[i].phase;
        if (!phase.reached) {
            continue;
        }
        fprintf(file, "%s\"%s\": {", comma_before(i), phases[i].key);
        if (phase.timed) {
            fprintf(file, "\"time\": %.3f, ", phase.time);
        }
        fprintf(file, "\"end\": %.3f, ", phase.end);
        fprintf(file, "\"resident\": %lld, \"peak\": %lld}", (long long)phase.memory.resident,
                (long long)phase.memory.peak);
    }
    fputc('}', file);
}

static void write_times(FILE *file, const double *times, size_t count) {
    fputc('[', file);
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "%s%.3f", comma_before(i), times[i]);
    }
    fputc(']', file);
}

static void write_samples(FILE *file, const char *key, Samples samples) {
    fprintf(file, ",\n\"%s\": ", key);
    write_times(file, samples.times, samples.count);
}

static void write_generated(FILE *file) {
    fputs(",\n\"steps\": [", file);
    for (size_t i = 0; i < generated.steps.count; i += generated.token_count) {
        fputs(comma_before(i), file);
        write_times(file, generated.steps.times + i, generated.token_count);
    }
    fputs("],\n\"tokens\": [", file);
    for (size_t i = 0; i < generated.token_count; i++) {
        fprintf(file, "%s%lld", comma_before(i), (long long)generated.tokens[i]);
    }
    fputc(']', file);
}

void write_report(const Options *options, const Model *model, const Measurements *measured) {
    FILE *file = open_file(options->report, "w");
    fprintf(file, "{\"runtime\": \"%s\", \"version\": ", options->runtime);
    write_string(file, model->version);
    fprintf(file, ", \"threads\": %d", model->threads);
    write_tensors(file, "inputs", model->inputs);
    write_tensors(file, "outputs", model->outputs);
    write_units(file, model);
    write_phases(file, measured);
    if (!options->describe) {
        write_samples(file, "warmup", measured->warmup);
        write_samples(file, "latency", measured->latency);
        write_samples(file, "starts", measured->starts);
        fprintf(file, ",\n\"runs\": %llu", (unsigned long long)measured->runs);
    }
    if (generated.token_count) {
        write_generated(file);
    }
    fputs("}\n", file);
    close_written(file, options->report);
}
