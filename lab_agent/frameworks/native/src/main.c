// Takes one model through the phases of a launch.
#include "runner.h"

static const Runtime *find_runtime(const char *name) {
    const Runtime *runtimes[] = {&onnxruntime, &litert};
    for (size_t i = 0; i < COUNT(runtimes); i++) {
        if (strcmp(runtimes[i]->name, name) == 0) {
            return runtimes[i];
        }
    }
    fail(BAD_USAGE, "The runner knows onnxruntime and litert, not \"%s\"", name);
}

static Phase start_library(const Runtime *runtime, const Options *options, Model *model) {
    begin_stage(BAD_LIBRARY, format_text("%s cannot start", runtime->title));
    double started = microseconds(CLOCK_MONOTONIC);
    runtime->start(options, model);
    return phase_timed(microseconds(CLOCK_MONOTONIC) - started);
}

static Phase load_model(const Runtime *runtime, const Options *options) {
    const char *name = file_name(options->model);
    begin_stage(CANNOT_LOAD, format_text("%s cannot load %s", runtime->title, name));
    double started = microseconds(CLOCK_MONOTONIC);
    runtime->load(options);
    return phase_timed(microseconds(CLOCK_MONOTONIC) - started);
}

static Phase load_again(const Runtime *runtime, const Options *options) {
    runtime->unload();
    // New workers would inherit the one core that this thread is bound to.
    unbind_main_thread();
    Options plain = *options;
    plain.profile = NULL;
    plain.optimized_model = NULL;
    return load_model(runtime, &plain);
}

static void write_outputs(const Runtime *runtime, const Options *options, const Model *model) {
    for (size_t i = 0; i < options->output_count; i++) {
        OutputFile wanted = options->outputs[i];
        FILE *file = open_file(wanted.path, "wb");
        runtime->write_output(wanted.position, &model->outputs.items[wanted.position], file);
        close_written(file, wanted.path);
    }
}

static void run_model(const Runtime *runtime, const Options *options, Model *model,
                      Measurements *measured) {
    const char *name = file_name(options->model);
    begin_stage(CANNOT_RUN, format_text("%s cannot run %s", runtime->title, name));
    check_files(options, model);
    runtime->bind(options, model);
    measure(runtime, options, measured);
    if (measured->first_inference.reached) {
        runtime->find_output_shapes(&model->outputs);
        write_outputs(runtime, options, model);
    }
    if (options->profile) {
        runtime->end_profile(options->profile);
    }
    if (options->later_load) {
        measured->later_load = load_again(runtime, options);
    }
}

int main(int count, char **arguments) {
    Options options = read_options(count, arguments);
    const Runtime *runtime = find_runtime(options.runtime);
    volunteer_for_oom_kill();
    find_cores();

    Model model = {.version = "", .threads = options.threads};
    Measurements measured = {.start = phase_reached()};
    measured.library = start_library(runtime, &options, &model);
    note_other_threads();
    // The first turn is for loading the model, which is timed too.
    size_t unused_runs;
    if (options.takes_turns && !wait_for_turn(&unused_runs)) {
        _exit(0);
    }
    measured.first_load = load_model(runtime, &options);
    runtime->describe(&model);
    if (!options.describe) {
        run_model(runtime, &options, &model, &measured);
    }
    write_report(&options, &model, &measured);
    // The library's destructors would take time, and would run while its threads still do.
    _exit(0);
}
