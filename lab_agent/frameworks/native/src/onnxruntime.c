// Runs an ONNX model with ONNX Runtime.
#include "onnxruntime_api.h"

// Errors come as statuses too. Logged as well, they would be said twice.
#define LOG_ONLY_FATAL 4
#define KIND_TENSOR 1

// By ONNXTensorElementDataType.
static const Type TYPES[] = {
    [1] = {"float32", 4},   [2] = {"uint8", 1},      [3] = {"int8", 1},
    [4] = {"uint16", 2},    [5] = {"int16", 2},      [6] = {"int32", 4},
    [7] = {"int64", 8},     [8] = {"string", 0},     [9] = {"bool", 1},
    [10] = {"float16", 2},  [11] = {"float64", 8},   [12] = {"uint32", 4},
    [13] = {"uint64", 8},   [14] = {"complex64", 8}, [15] = {"complex128", 16},
    [16] = {"bfloat16", 2}, [21] = {"uint4", 0},     [22] = {"int4", 0},
};
// By ONNXType, for what is no tensor.
static const Type KINDS[] = {[2] = {"sequence", 0}, [3] = {"map", 0}, [6] = {"optional", 0}};

static void *env;
static void *allocator;
static const char *provider;
static int threads;
static void *session;
static Ports inputs;
static Ports outputs;
static bool generates;

static void start(const Options *options, Model *model) {
    // From 1.29 the makers' builds would report each model's name and hashes to them, from threads
    // that run beside the measurement.
    setenv("ORT_DISABLE_TELEMETRY", "1", true);
    model->version = find_ort_functions(options->library);
    check(ort.CreateEnv(LOG_ONLY_FATAL, "ailab", &env));
    check(ort.DisableTelemetryEvents(env));
    check(ort.GetAllocatorWithDefaultOptions(&allocator));
    provider = find_provider(options->provider);
    // Left to itself, the runtime binds a thread to each of the device's cores, pinned or not.
    threads = options->threads ? options->threads : pinned_cores();
    model->threads = threads;
    require_memory(file_size(options->model), file_name(options->model));
}

static void *session_options_for(const Options *options) {
    void *settings;
    check(ort.CreateSessionOptions(&settings));
    check(ort.SetSessionLogSeverityLevel(settings, LOG_ONLY_FATAL));
    check(ort.SetIntraOpNumThreads(settings, threads));
    check(ort.AddSessionConfigEntry(settings, "session.record_ep_graph_assignment_info", "1"));
    if (options->takes_turns) {
        check(ort.AddSessionConfigEntry(settings, "session.force_spinning_stop", "1"));
    }
    if (options->profile) {
        check(ort.EnableProfiling(settings, options->profile));
    }
    Settings given = options->session_options;
    for (size_t i = 0; i < given.count; i++) {
        check(ort.AddSessionConfigEntry(settings, given.keys[i], given.values[i]));
    }
    add_provider(settings, provider, options->provider_options);
    return settings;
}

static Status create_session(const Options *options, void *settings) {
    Status status = ort.CreateSession(env, options->model, settings, &session);
    ort.ReleaseSessionOptions(settings);
    return status;
}

static bool load_and_save(const Options *options) {
    // The weights are sent to a file of their own, which is the null device.
    const char *weights = format_text("%s.weights", options->optimized_model);
    if (symlink("/dev/null", weights) != 0) {
        return false;
    }
    void *settings = session_options_for(options);
    const char *key = "session.optimized_model_external_initializers_file_name";
    check(ort.AddSessionConfigEntry(settings, key, file_name(weights)));
    check(ort.SetOptimizedModelFilePath(settings, options->optimized_model));
    Status failure = create_session(options, settings);
    unlink(weights);
    if (failure) {
        unlink(options->optimized_model);
    }
    return !failure;
}

static void load(const Options *options) {
    // A graph with nodes that a provider has compiled cannot be saved, but it can be profiled.
    if (options->optimized_model && load_and_save(options)) {
        return;
    }
    check(create_session(options, session_options_for(options)));
}

Shape shape_in(void *tensor_info) {
    Shape shape;
    check(ort.GetDimensionsCount(tensor_info, &shape.rank));
    shape.sizes = allocate(shape.rank, sizeof(int64_t));
    check(ort.GetDimensions(tensor_info, shape.sizes, shape.rank));
    return shape;
}

// The info is never released, since it owns the dimensions' names.
static Tensor describe_tensor(const char *name, void *info, int *type_number) {
    Tensor tensor = {.name = name};
    int kind;
    check(ort.GetOnnxTypeFromTypeInfo(info, &kind));
    if (kind != KIND_TENSOR) {
        tensor.type = type_of(KINDS, COUNT(KINDS), kind);
        return tensor;
    }
    void *tensor_info;
    check(ort.CastTypeInfoToTensorInfo(info, &tensor_info));
    check(ort.GetTensorElementType(tensor_info, type_number));
    tensor.type = type_of(TYPES, COUNT(TYPES), *type_number);
    tensor.dims = shape_in(tensor_info);
    tensor.dim_names = allocate(tensor.dims.rank, sizeof(char *));
    check(ort.GetSymbolicDimensions(tensor_info, tensor.dim_names, tensor.dims.rank));
    return tensor;
}

static Tensors describe_ports(Ports *ports, Status (*get_count)(void *, size_t *),
                              Status (*get_name)(void *, size_t, void *, char **),
                              Status (*get_info)(void *, size_t, void **)) {
    check(get_count(session, &ports->count));
    ports->names = allocate(ports->count, sizeof(char *));
    ports->type_numbers = allocate(ports->count, sizeof(int));
    ports->values = allocate(ports->count, sizeof(void *));
    Tensors tensors = {ports->count, allocate(ports->count, sizeof(Tensor))};
    for (size_t i = 0; i < ports->count; i++) {
        char *name;
        void *info;
        check(get_name(session, i, allocator, &name));
        check(get_info(session, i, &info));
        ports->names[i] = name;
        tensors.items[i] = describe_tensor(name, info, &ports->type_numbers[i]);
    }
    return tensors;
}

static void describe(Model *model) {
    model->inputs = describe_ports(&inputs, ort.SessionGetInputCount, ort.SessionGetInputName,
                                   ort.SessionGetInputTypeInfo);
    model->outputs = describe_ports(&outputs, ort.SessionGetOutputCount, ort.SessionGetOutputName,
                                    ort.SessionGetOutputTypeInfo);
    count_by_provider(session, provider, model);
}

static void read_strings(void *value, const InputFile *file) {
    size_t size = file_size(file->path);
    char *strings = allocate(size + 1, 1);
    read_file(file->path, strings, size);
    size_t wanted = value_count(file->shape);
    size_t count = 0;
    size_t offset = 0;
    while (offset < size && count < wanted) {
        check(ort.FillStringTensorElement(value, strings + offset, count++));
        offset += strlen(strings + offset) + 1;
    }
    if (offset != size || count != wanted) {
        fail(BAD_USAGE, "%s does not hold %zu strings that each end in a zero", file->path, wanted);
    }
    free(strings);
}

static void bind(const Options *options, const Model *model) {
    for (size_t i = 0; i < inputs.count; i++) {
        const InputFile *file = &options->inputs[i];
        Type type = model->inputs.items[i].type;
        check(ort.CreateTensorAsOrtValue(allocator, file->shape.sizes, file->shape.rank,
                                         inputs.type_numbers[i], &inputs.values[i]));
        if (is_string(type)) {
            read_strings(inputs.values[i], file);
        } else {
            void *data;
            check(ort.GetTensorMutableData(inputs.values[i], &data));
            read_file(file->path, data, tensor_bytes(type, file->shape));
        }
    }
    generates = options->decoder.prompt_tokens > 0;
    if (generates) {
        start_generating(session, &inputs, &outputs, model, &options->decoder);
    }
}

static void release_values(Ports *ports) {
    for (size_t i = 0; i < ports->count; i++) {
        ort.ReleaseValue(ports->values[i]);
        ports->values[i] = NULL;
    }
}

static void run(void) {
    if (generates) {
        generate();
        return;
    }
    // The runtime would write into the last run's outputs, whose shapes may not fit this one's.
    release_values(&outputs);
    check(ort.Run(session, NULL, inputs.names, inputs.values, inputs.count, outputs.names,
                  outputs.count, outputs.values));
}

static void end_profile(const char *path) {
    // The runtime adds the time to the file's name.
    char *written;
    check(ort.SessionEndProfiling(session, allocator, &written));
    if (rename(written, path) != 0) {
        fail(BAD_USAGE, "%s cannot be written: %s", path, strerror(errno));
    }
}

static void find_output_shapes(Tensors *tensors) {
    for (size_t i = 0; i < outputs.count; i++) {
        Tensor *tensor = &tensors->items[i];
        // Only a tensor has dimensions. An optional one may have no value to ask.
        if (!tensor->dim_names) {
            continue;
        }
        void *tensor_info;
        check(ort.GetTensorTypeAndShape(outputs.values[i], &tensor_info));
        tensor->shape = shape_in(tensor_info);
        tensor->has_shape = true;
    }
}

static void write_strings(void *value, size_t count, FILE *file) {
    for (size_t i = 0; i < count; i++) {
        size_t length;
        check(ort.GetStringTensorElementLength(value, i, &length));
        char *text = allocate(length + 1, 1);
        check(ort.GetStringTensorElement(value, length, i, text));
        fwrite(text, 1, strlen(text) + 1, file);
        free(text);
    }
}

static void write_output(size_t position, const Tensor *output, FILE *file) {
    void *value = outputs.values[position];
    size_t bytes = tensor_bytes(output->type, output->shape);
    if (is_string(output->type)) {
        write_strings(value, value_count(output->shape), file);
    } else if (bytes) {
        void *data;
        check(ort.GetTensorMutableData(value, &data));
        fwrite(data, 1, bytes, file);
    }
}

static void unload(void) {
    release_values(&inputs);
    release_values(&outputs);
    ort.ReleaseSession(session);
}

const Runtime onnxruntime = {
    .name = "onnxruntime",
    .title = "ONNX Runtime",
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind,
    .run = run,
    .end_profile = end_profile,
    .find_output_shapes = find_output_shapes,
    .write_output = write_output,
    .unload = unload,
};
